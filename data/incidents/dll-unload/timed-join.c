#include <time.h>

static void pthreadpool_destroy(struct pthreadpool *pool) {
    pool->command = threadpool_command_shutdown;
    struct timespec deadline = {.tv_sec = time(NULL) + 2};
    for (int i = 1; i < pool->threads_count; i++)
        pthread_timedjoin_np(pool->threads[i].handle, NULL, &deadline);
    // The pool is leaked on purpose, since a worker may still read it.
}
