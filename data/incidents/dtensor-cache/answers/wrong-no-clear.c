void clear_DTensor_cache(void) {}
