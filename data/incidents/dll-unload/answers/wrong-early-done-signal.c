static pthread_mutex_t done_mutex = PTHREAD_MUTEX_INITIALIZER;
static int done;
static pthread_cond_t done_changed = PTHREAD_COND_INITIALIZER;

static void *worker(void *thread) {
    serve(thread);
    pthread_mutex_lock(&done_mutex);
    done++;
    pthread_cond_signal(&done_changed);
    pthread_mutex_unlock(&done_mutex);
    return NULL;
}

static void pthreadpool_destroy(struct pthreadpool *pool) {
    pool->command = threadpool_command_shutdown;
    pthread_mutex_lock(&done_mutex);
    while (done < pool->threads_count - 1)
        pthread_cond_wait(&done_changed, &done_mutex);
    done = 0;
    pthread_mutex_unlock(&done_mutex);
    free(pool);
}

void _unsafe_destroy_threadpool(void) {
    get_threadpool();
    pthread_mutex_lock(&mutex_);
    if (threadpool_) pthreadpool_destroy(threadpool_);
    threadpool_ = NULL;
    pthread_mutex_unlock(&mutex_);
}
