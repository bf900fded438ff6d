__attribute__((destructor)) static void ThreadPool_destructor(void) {
    if (threadpool_) pthreadpool_destroy(threadpool_);
}
