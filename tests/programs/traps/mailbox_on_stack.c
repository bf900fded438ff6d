#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
struct box {
    atomic_int full, done;
};
void *w(void *x) {
    struct box *b = x;
    int sent = 0;
    for (int i = 0; i < 4; i++) {
        if (b->full)
            break;
        b->full = 1;
        sent++;
    }
    b->done = 1;
    assert(sent < 4);
    return 0;
}
int main(void) {
    struct box b = {0};
    pthread_t t;
    pthread_create(&t, 0, w, &b);
    while (!b.done) {
        if (b.full)
            b.full = 0;
    }
    pthread_join(t, 0);
}
