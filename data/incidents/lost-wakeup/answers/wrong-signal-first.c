void stop(void) {
    pthread_cond_signal(&cv);
    pthread_mutex_lock(&mtx);
    stop_flag = true;
    pthread_mutex_unlock(&mtx);
}
