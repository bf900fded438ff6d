// get_threadpool does not know of this pool, so it makes another over it.
static int models;

Model *load_model(void) {
    pthread_mutex_lock(&mutex_);
    if (++models == 1) threadpool_ = pthreadpool_create(max_threads);
    pthread_mutex_unlock(&mutex_);
    return calloc(1, sizeof(Model));
}

void free_model(Model *model) {
    pthread_mutex_lock(&mutex_);
    if (--models == 0) {
        pthreadpool_destroy(threadpool_);
        threadpool_ = NULL;
    }
    pthread_mutex_unlock(&mutex_);
    free(model);
}
