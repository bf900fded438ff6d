bool take_permit(void) {
    if (LOAD(_counter) == 0) return false;
    STORE(_counter, 0);
    atomic_thread_fence(memory_order_acq_rel);
    return true;
}
