static void put_signal_completion(int pe, Op *op) {
    putToRecv(pe, op);
}
