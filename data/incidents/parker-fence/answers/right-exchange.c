bool take_permit(void) {
    return atomic_exchange(&_counter, 0) > 0;
}
