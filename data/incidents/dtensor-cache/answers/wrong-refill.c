// A thread that clears first is never registered.
void clear_DTensor_cache(void) {
    reset(&cache_DO_NOT_USE);
    emplace(&cache_DO_NOT_USE);
}
