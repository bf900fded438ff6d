void stop(void) {
    bool locked = pthread_mutex_trylock(&mtx) == 0;
    stop_flag = true;
    if (locked) pthread_mutex_unlock(&mtx);
    pthread_cond_signal(&cv);
}
