void _unsafe_destroy_threadpool(void) {
    if (threadpool_) pthreadpool_destroy(threadpool_);
}
