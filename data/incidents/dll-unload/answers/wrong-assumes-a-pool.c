void _unsafe_destroy_threadpool(void) {
    pthreadpool_destroy(threadpool_);
    threadpool_ = NULL;
}
