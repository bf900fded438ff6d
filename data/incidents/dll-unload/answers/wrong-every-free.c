void free_model(Model *model) {
    free(model);
    pthread_mutex_lock(&mutex_);
    if (threadpool_) pthreadpool_destroy(threadpool_);
    threadpool_ = NULL;
    is_constructed = 0;
    pthread_mutex_unlock(&mutex_);
}
