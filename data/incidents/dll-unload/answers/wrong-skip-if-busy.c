void _unsafe_destroy_threadpool(void) {
    if (pthread_mutex_trylock(&mutex_) != 0) return;
    if (threadpool_) pthreadpool_destroy(threadpool_);
    threadpool_ = NULL;
    pthread_mutex_unlock(&mutex_);
}
