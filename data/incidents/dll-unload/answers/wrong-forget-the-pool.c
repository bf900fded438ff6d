void _unsafe_destroy_threadpool(void) {
    threadpool_ = NULL;
}
