void unpark(void) {
    pthread_mutex_lock(&_mutex);
    STORE(_counter, 1);
    pthread_cond_signal(&_cond);
    pthread_mutex_unlock(&_mutex);
}
