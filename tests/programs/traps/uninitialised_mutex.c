#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
struct s {
    pthread_mutex_t m;
    int n;
} *s;
void *w(void *x) {
    pthread_mutex_lock(&s->m);
    s->n++;
    pthread_mutex_unlock(&s->m);
    return 0;
}
int main(void) {
    s = malloc(sizeof *s);
    s->n = 0;
    pthread_t t;
    pthread_create(&t, 0, w, 0);
    w(0);
    pthread_join(t, 0);
}
