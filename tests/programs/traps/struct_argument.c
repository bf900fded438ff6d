#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
struct p {
    long a, b;
} g;
void check(struct p v) {
    assert(v.a == v.b);
}
void *w(void *x) {
    g.a = 1;
    g.b = 1;
    return 0;
}
int main(void) {
    pthread_t t;
    pthread_create(&t, 0, w, 0);
    check(g);
    pthread_join(t, 0);
}
