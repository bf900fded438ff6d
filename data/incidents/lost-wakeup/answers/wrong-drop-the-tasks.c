void stop(void) {
    pthread_mutex_lock(&mtx);
    head = tail;
    stop_flag = true;
    pthread_mutex_unlock(&mtx);
    pthread_cond_signal(&cv);
}
