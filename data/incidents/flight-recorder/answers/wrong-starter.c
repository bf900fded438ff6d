void reset_all(void) {
    pthread_mutex_lock(&mutex_);
    size_ = 0;
    next_ = 0;
    id_ = 0;
    pthread_mutex_unlock(&mutex_);
}
