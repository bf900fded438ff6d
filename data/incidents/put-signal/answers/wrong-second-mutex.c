static pthread_mutex_t signal_mutex[2] = {PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                                          PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

static void put_signal_completion(int pe, Op *op) {
    pthread_mutex_lock(&signal_mutex[pe]);
    perform_gdrcopy_amo(pe, op);
    pthread_mutex_unlock(&signal_mutex[pe]);
}
