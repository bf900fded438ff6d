static bool stop_flag;

void stop(void) {
    stop_flag = true;
    pthread_mutex_lock(&mtx);
    pthread_cond_signal(&cv);
    pthread_mutex_unlock(&mtx);
}
