void _unsafe_destroy_threadpool(void) {
    _unsafe_reset_threadpool(0);
}
