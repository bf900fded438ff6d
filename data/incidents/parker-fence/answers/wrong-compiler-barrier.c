bool take_permit(void) {
    if (LOAD(_counter) == 0) return false;
    STORE(_counter, 0);
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}
