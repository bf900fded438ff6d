static void pthreadpool_destroy(struct pthreadpool *pool) {
    pool->command = threadpool_command_shutdown;
    for (int i = 1; i < pool->threads_count; i++)
        pthread_detach(pool->threads[i].handle);
    // The pool is leaked on purpose, since a worker may still read it.
}
