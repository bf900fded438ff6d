bool take_permit(void) {
    if (LOAD(_counter) == 0) return false;
    atomic_store(&_counter, 0);
    return true;
}
