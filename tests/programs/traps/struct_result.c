#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
struct p {
    long a, b, c;
} g;
struct p make(long n) {
    return (struct p){n, n, n};
}
void *w(void *x) {
    g = make(1);
    return 0;
}
int main(void) {
    pthread_t t;
    pthread_create(&t, 0, w, 0);
    long a = g.a;
    pthread_join(t, 0);
    assert(a == 0);
}
