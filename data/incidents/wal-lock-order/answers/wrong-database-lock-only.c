int FlushWAL(void) {
    pthread_mutex_lock(&mutex_);
    int status = WriteBuffer();
    if (status != OK) bg_error_ = status;
    pthread_mutex_unlock(&mutex_);
    return status;
}
