#include <time.h>

static void pthreadpool_destroy(struct pthreadpool *pool) {
    pool->command = threadpool_command_shutdown;
    struct timespec deadline = {.tv_sec = time(NULL) + 2};
    for (int i = 1; i < pool->threads_count; i++)
        pthread_timedjoin_np(pool->threads[i].handle, NULL, &deadline);
    // The pool is leaked on purpose, since a worker may still read it.
}

void _unsafe_destroy_threadpool(void) {
    get_threadpool();
    pthread_mutex_lock(&mutex_);
    if (threadpool_) pthreadpool_destroy(threadpool_);
    threadpool_ = NULL;
    pthread_mutex_unlock(&mutex_);
}
