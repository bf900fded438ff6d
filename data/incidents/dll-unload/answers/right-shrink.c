// A pool of one thread has no workers for the destructor to join.
void _unsafe_destroy_threadpool(void) {
    _unsafe_reset_threadpool(1);
}
