#include <pthread.h>
static pthread_t t;
static void (*f)(void);
static void *w(void *x) {
    f();
    return 0;
}
void begin(void (*g)(void)) {
    f = g;
    pthread_create(&t, 0, w, 0);
}
void finish(void) {
    pthread_join(t, 0);
}
