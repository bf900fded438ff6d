static void put_signal_completion(int pe, Op *op) {
    bool is_locked = pthread_mutex_trylock(&gdrRecvMutex[pe]) == 0;
    perform_gdrcopy_amo(pe, op);
    if (is_locked) pthread_mutex_unlock(&gdrRecvMutex[pe]);
}
