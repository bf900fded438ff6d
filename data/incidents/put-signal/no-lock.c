static void put_signal_completion(int pe, Op *op) {
    perform_gdrcopy_amo(pe, op);
}
