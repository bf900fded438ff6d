static void put_signal_completion(int pe, Op *op) {
    if (pthread_mutex_trylock(&gdrRecvMutex[pe]) != 0) {
        putToRecv(pe, op);
        return;
    }
    perform_gdrcopy_amo(pe, op);
    pthread_mutex_unlock(&gdrRecvMutex[pe]);
}
