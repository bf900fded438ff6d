#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
void *w(void *x) {
    pthread_mutex_lock(&m);
    pthread_mutex_unlock(&m);
    return 0;
}
#include <sys/wait.h>
int main(void) {
    pthread_t t;
    pthread_create(&t, 0, w, 0);
    if (!fork()) {
        pthread_mutex_init(&m, 0);
        pthread_mutex_lock(&m);
        pthread_mutex_unlock(&m);
        _exit(0);
    }
    pthread_join(t, 0);
}
