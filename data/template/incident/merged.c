bool book(void) {
    pthread_mutex_lock(&lock);
    bool is_free = seats > 0;
    if (is_free) seats--;
    pthread_mutex_unlock(&lock);
    return is_free;
}
