// Writes the buffered records to the log file.
int FlushWAL(void) {
    pthread_mutex_lock(&mutex_);
    pthread_mutex_lock(&log_write_mutex_);
    int status = WriteBuffer();
    if (status != OK) bg_error_ = status;
    pthread_mutex_unlock(&log_write_mutex_);
    pthread_mutex_unlock(&mutex_);
    return status;
}
