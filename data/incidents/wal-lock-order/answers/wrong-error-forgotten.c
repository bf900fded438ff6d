int FlushWAL(void) {
    pthread_mutex_lock(&log_write_mutex_);
    int status = WriteBuffer();
    pthread_mutex_unlock(&log_write_mutex_);
    return status;
}
