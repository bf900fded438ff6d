// The caller holds mtx.
static void wait_for_work(void) {
    while (head == tail && !stop_flag) {
        atomic_thread_fence(memory_order_seq_cst);
        if (stop_flag) return;
        pthread_cond_wait(&cv, &mtx);
    }
}
