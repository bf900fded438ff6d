#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long total;

void add(long (*ask_python)(void)) {
    long amount = ask_python();
    pthread_mutex_lock(&lock);
    total += amount;
    pthread_mutex_unlock(&lock);
}

long read_total(void) {
    pthread_mutex_lock(&lock); /* called with the GIL held */
    long seen = total;
    pthread_mutex_unlock(&lock);
    return seen;
}
