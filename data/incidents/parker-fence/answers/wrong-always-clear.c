bool take_permit(void) {
    bool found = LOAD(_counter) > 0;
    STORE(_counter, 0);
    atomic_thread_fence(memory_order_seq_cst);
    return found;
}
