#include "show.h"

#include <pthread.h>
#include <threads.h>

static pthread_key_t key;
static _Thread_local int rounds;
static mtx_t mutex;
static cnd_t condition;
static once_flag once = ONCE_FLAG_INIT;
static int ready;

static void say(void *text) {
    puts(text);
}

static void set_again(void *text) {
    printf("%s %d\n", (char *)text, ++rounds);
    pthread_setspecific(key, text);
}

static void inner(void) {
    pthread_cleanup_push(say, "popped");
    pthread_cleanup_pop(1);
    pthread_cleanup_push(say, "inner");
    pthread_exit((void *)3);
    pthread_cleanup_pop(0);
}

static void *outer(void *argument) {
    pthread_setspecific(key, "destructor");
    pthread_cleanup_push(say, "outer");
    inner();
    pthread_cleanup_pop(0);
    return argument;
}

static void greet(void) {
    puts("once");
}

static int announce(void *argument) {
    call_once(&once, greet);
    mtx_lock(&mutex);
    ready = !argument;
    cnd_signal(&condition);
    mtx_unlock(&mutex);
    thrd_exit(-5);
}

static void standard_threads(void) {
    thrd_t thread;
    int result;
    mtx_init(&mutex, mtx_timed);
    cnd_init(&condition);
    thrd_create(&thread, announce, NULL);
    call_once(&once, greet);
    mtx_lock(&mutex);
    while (!ready)
        cnd_wait(&condition, &mutex);
    SHOW(mtx_trylock(&mutex));
    SHOW(mtx_timedlock(&mutex, &(struct timespec){0}));
    mtx_unlock(&mutex);
    SHOW((thrd_join(thread, &result), result));
}

int main(void) {
    pthread_t thread;
    void *result;
    pthread_key_create(&key, set_again);
    pthread_create(&thread, NULL, outer, NULL);
    SHOW((pthread_join(thread, &result), result));
    standard_threads();
    atexit(greet);
    pthread_setspecific(key, "main's");
    pthread_exit(NULL);
}
