static void put_signal_completion(int pe, Op *op) {
    fi_recv(pe, op);
    pthread_mutex_lock(&gdrRecvMutex[pe]);
    int old_value = counter[pe];
    counter[pe] = old_value + op->value;
    pthread_mutex_unlock(&gdrRecvMutex[pe]);
    gdrcopy_amo_ack(pe);
}
