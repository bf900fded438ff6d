static void put_signal_completion(int pe, Op *op) {
    pthread_mutex_lock(&gdrRecvMutex[pe]);
    perform_gdrcopy_amo(pe, op);
    pthread_mutex_unlock(&gdrRecvMutex[pe]);
}
