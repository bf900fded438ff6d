#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct engine {
    pthread_t worker;
    atomic_bool stopping;
};

static void *work(void *argument) {
    struct engine *engine = argument;
    while (!engine->stopping) {
    }
    return NULL;
}

static struct engine *start_engine(void) {
    struct engine *engine = calloc(1, sizeof *engine);
    pthread_create(&engine->worker, NULL, work, engine);
    pthread_detach(engine->worker);
    return engine;
}

static void destroy_engine(struct engine *engine) {
    engine->stopping = 1; /* asks, and does not wait for an answer */
    free(engine);
}

int main(void) {
    destroy_engine(start_engine());
    return 0;
}
