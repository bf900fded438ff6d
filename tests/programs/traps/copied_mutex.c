#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
struct s {
    pthread_mutex_t m;
    int n;
} a = {PTHREAD_MUTEX_INITIALIZER}, b;
int main(void) {
    pthread_mutex_lock(&a.m);
    b = a;
    pthread_mutex_unlock(&a.m);
    pthread_mutex_lock(&b.m);
    pthread_mutex_unlock(&b.m);
}
