static pthread_mutex_t counter = PTHREAD_MUTEX_INITIALIZER;

bool book(void) {
    pthread_mutex_lock(&counter);
    bool is_free = seats_left() > 0;
    if (is_free) add_seats(-1);
    pthread_mutex_unlock(&counter);
    return is_free;
}
