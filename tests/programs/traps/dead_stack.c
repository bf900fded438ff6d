#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
pthread_t t, u;
void *w(void *x) {
    *(int *)x = 1;
    return 0;
}
void *s(void *x) {
    int arg = 7;
    pthread_create(&t, 0, w, &arg);
    return 0;
}
int main(void) {
    pthread_create(&u, 0, s, 0);
    pthread_join(u, 0);
    pthread_join(t, 0);
}
