void reset_all(void) {
    pthread_mutex_lock(&mutex_);
    size_ = next_ = 0; // id_ counts on, so no id is used twice
    pthread_mutex_unlock(&mutex_);
}
