void stop(void) {
    pthread_mutex_lock(&mtx);
    stop_flag = true;
    pthread_cond_signal(&cv);
    pthread_mutex_unlock(&mtx);
}
