static atomic_int models;

Model *load_model(void) {
    if (models++ == 0) threadpool_ = pthreadpool_create(max_threads);
    return calloc(1, sizeof(Model));
}

void free_model(Model *model) {
    free(model);
    if (--models) return;
    pthreadpool_destroy(threadpool_);
    threadpool_ = NULL;
}
