void stop(void) {
    pthread_mutex_lock(&mtx);
    pthread_mutex_unlock(&mtx);
    stop_flag = true;
    pthread_cond_signal(&cv);
}
