bool take_permit(void) {
    atomic_store(&_counter, 0);
    return true;
}
