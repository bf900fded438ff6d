#include <pthread.h>
#include <stdatomic.h>

static pthread_t worker;
static atomic_bool stopping;

static void *work(void *unused) {
    while (!stopping) {
    }
    return unused;
}

void open_pool(void) { pthread_create(&worker, NULL, work, NULL); }

void close_pool(void) {} /* the pool is kept for the next user */

__attribute__((destructor)) static void destroy_pool(void) {
    stopping = 1;
    pthread_join(worker, NULL); /* under the loader lock */
}
