#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
atomic_int alive, stop;
void *w(void *x) {
    while (!stop)
        alive = 1;
    return 0;
}
int main(void) {
    pthread_t t;
    pthread_create(&t, 0, w, 0);
    alive = 0;
    while (!alive) {
    }
    stop = 1;
    pthread_join(t, 0);
}
