bool take_permit(void) {
    if (LOAD(_counter) == 0) return false;
    atomic_store_explicit(&_counter, 0, memory_order_release);
    return true;
}
