#include <pthread.h>
#include <stdlib.h>

struct latch {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int done;
};

static void *finish(void *argument) {
    struct latch *latch = argument;
    pthread_mutex_lock(&latch->lock);
    latch->done = 1;
    pthread_mutex_unlock(&latch->lock); /* the waiter may now leave */
    pthread_cond_signal(&latch->changed);
    return NULL;
}

static void wait_and_free(struct latch *latch) {
    pthread_mutex_lock(&latch->lock);
    while (!latch->done)
        pthread_cond_wait(&latch->changed, &latch->lock);
    pthread_mutex_unlock(&latch->lock);
    free(latch);
}

int main(void) {
    struct latch *latch = calloc(1, sizeof *latch);
    pthread_mutex_init(&latch->lock, NULL);
    pthread_cond_init(&latch->changed, NULL);
    pthread_t worker;
    pthread_create(&worker, NULL, finish, latch);
    wait_and_free(latch);
    pthread_join(worker, NULL);
    return 0;
}
