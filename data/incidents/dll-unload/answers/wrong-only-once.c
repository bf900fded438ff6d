void _unsafe_destroy_threadpool(void) {
    get_threadpool();
    pthread_mutex_lock(&mutex_);
    pthreadpool_destroy(threadpool_);
    threadpool_ = NULL;
    pthread_mutex_unlock(&mutex_);
}
