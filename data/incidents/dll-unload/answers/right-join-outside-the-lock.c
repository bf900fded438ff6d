static int models;

Model *load_model(void) {
    pthread_mutex_lock(&mutex_);
    if (models++ == 0) threadpool_ = pthreadpool_create(max_threads);
    is_constructed = 1;
    pthread_mutex_unlock(&mutex_);
    return calloc(1, sizeof(Model));
}

void free_model(Model *model) {
    free(model);
    pthread_mutex_lock(&mutex_);
    struct pthreadpool *unused = --models ? NULL : threadpool_;
    if (unused) threadpool_ = NULL;
    pthread_mutex_unlock(&mutex_);
    if (unused) pthreadpool_destroy(unused);
}
