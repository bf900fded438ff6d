void park(void) {
    if (take_permit()) return;
    if (pthread_mutex_trylock(&_mutex) != 0) return;
    if (LOAD(_counter) > 0) {
        STORE(_counter, 0);
        pthread_mutex_unlock(&_mutex);
        atomic_thread_fence(memory_order_seq_cst);
        return;
    }
    pthread_cond_wait(&_cond, &_mutex);
    STORE(_counter, 0);
    pthread_mutex_unlock(&_mutex);
    atomic_thread_fence(memory_order_seq_cst);
}
