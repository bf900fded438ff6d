bool take_permit(void) {
    pthread_mutex_lock(&_mutex);
    bool found = LOAD(_counter) > 0;
    STORE(_counter, 0);
    pthread_mutex_unlock(&_mutex);
    return found;
}
