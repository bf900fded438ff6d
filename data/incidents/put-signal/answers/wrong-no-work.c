static void put_signal_completion(int pe, Op *op) {
    gdrcopy_amo_ack(pe);
    fi_recv(pe, op);
}
