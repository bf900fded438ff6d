static void pthreadpool_destroy(struct pthreadpool *pool) {
    pool->command = threadpool_command_shutdown;
    for (int i = 1; i < pool->threads_count; i++)
        pthread_join(pool->threads[i].handle, NULL);
}

void _unsafe_destroy_threadpool(void) {
    _unsafe_reset_threadpool(1);
}
