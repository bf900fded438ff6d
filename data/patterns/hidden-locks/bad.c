#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long total;

void add(long (*ask_python)(void)) {
    pthread_mutex_lock(&lock);
    total += ask_python(); /* may give up the GIL, and then needs it back */
    pthread_mutex_unlock(&lock);
}

long read_total(void) {
    pthread_mutex_lock(&lock); /* called with the GIL held */
    long seen = total;
    pthread_mutex_unlock(&lock);
    return seen;
}
