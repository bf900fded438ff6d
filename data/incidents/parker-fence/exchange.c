// The fast path, which takes no lock.
bool take_permit(void) {
    return atomic_exchange(&_counter, 0) > 0;
}
