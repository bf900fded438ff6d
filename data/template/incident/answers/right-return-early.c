bool book(void) {
    pthread_mutex_lock(&lock);
    if (seats <= 0) {
        pthread_mutex_unlock(&lock);
        return false;
    }
    seats--;
    pthread_mutex_unlock(&lock);
    return true;
}
