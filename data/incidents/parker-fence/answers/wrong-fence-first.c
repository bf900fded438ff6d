bool take_permit(void) {
    if (LOAD(_counter) == 0) return false;
    atomic_thread_fence(memory_order_seq_cst);
    STORE(_counter, 0);
    return true;
}
