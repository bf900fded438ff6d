// A booking service, cut down to one count and its lock.
#include <pthread.h>
#include <stdbool.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int seats;

int seats_left(void) {
    pthread_mutex_lock(&lock);
    int left = seats;
    pthread_mutex_unlock(&lock);
    return left;
}

void add_seats(int count) {
    pthread_mutex_lock(&lock);
    seats += count;
    pthread_mutex_unlock(&lock);
}

bool book(void) {
    if (seats_left() <= 0) return false;
    add_seats(-1);
    return true;
}
