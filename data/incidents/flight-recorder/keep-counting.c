void reset_all(void) {
    pthread_mutex_lock(&mutex_);
    size_ = 0;
    next_ = 0;
    // id_ counts on, so no id is used twice.
    pthread_mutex_unlock(&mutex_);
}
