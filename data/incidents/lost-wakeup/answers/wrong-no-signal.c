void stop(void) {
    pthread_mutex_lock(&mtx);
    stop_flag = true;
    pthread_mutex_unlock(&mtx);
}
