bool take_permit(void) {
    int expected = 1;
    return atomic_compare_exchange_strong(&_counter, &expected, 0);
}
