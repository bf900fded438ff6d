static int owners; // guarded by mutex_

Model *load_model(void) {
    pthread_mutex_lock(&mutex_);
    if (!threadpool_) threadpool_ = pthreadpool_create(max_threads);
    is_constructed = 1;
    owners++;
    pthread_mutex_unlock(&mutex_);
    return calloc(1, sizeof(Model));
}

void free_model(Model *model) {
    free(model);
    pthread_mutex_lock(&mutex_);
    if (--owners == 0) {
        pthreadpool_destroy(threadpool_);
        threadpool_ = NULL;
    }
    pthread_mutex_unlock(&mutex_);
}
