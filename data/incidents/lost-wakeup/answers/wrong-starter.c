void stop(void) {
    stop_flag = true;
    pthread_cond_signal(&cv);
}
