#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static int reply;
static atomic_bool is_ready;

static void *serve(void *unused) {
    reply = 42;
    atomic_store_explicit(&is_ready, 1, memory_order_release);
    return unused;
}

static int collect(void) {
    while (!atomic_load_explicit(&is_ready, memory_order_acquire)) {
    }
    return reply;
}

int main(void) {
    pthread_t server;
    pthread_create(&server, NULL, serve, NULL);
    assert(collect() == 42);
    pthread_join(server, NULL);
    return 0;
}
