// Writes the buffered records to the log file.
// Lock order: a thread that needs both takes mutex_ first, then log_write_mutex_.
int FlushWAL(void) {
    pthread_mutex_lock(&log_write_mutex_);
    int status = WriteBuffer();
    pthread_mutex_unlock(&log_write_mutex_);
    if (status != OK) WriteStatusCheck(status);
    return status;
}
