void stop(void) {
    stop_flag = true;
    pthread_mutex_lock(&mtx);
    pthread_mutex_unlock(&mtx);
    pthread_cond_signal(&cv);
}
