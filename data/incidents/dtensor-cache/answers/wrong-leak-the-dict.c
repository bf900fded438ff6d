void clear_DTensor_cache(void) {
    if (cache_DO_NOT_USE.has_value) emplace(&cache_DO_NOT_USE);
}
