// A flush that is under way may not have written anything yet, and may still fail.
static _Atomic int flushers;

int FlushWAL(void) {
    int status = OK;
    if (flushers++ == 0) {
        pthread_mutex_lock(&log_write_mutex_);
        status = WriteBuffer();
        pthread_mutex_unlock(&log_write_mutex_);
        WriteStatusCheck(status);
    }
    flushers--;
    return status;
}
