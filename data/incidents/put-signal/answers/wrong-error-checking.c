// The inner lock fails instead of hanging, but the inner unlock lets go of the outer call's lock.
static pthread_mutex_t gdrRecvMutex[2] = {PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP,
                                          PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};
