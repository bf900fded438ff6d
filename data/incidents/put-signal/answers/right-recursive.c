static pthread_mutex_t gdrRecvMutex[2] = {PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                                          PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
