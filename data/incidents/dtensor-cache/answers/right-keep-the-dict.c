// A thread never loses its cache, so the getter builds only one.
void clear_DTensor_cache(void) {
    if (cache_DO_NOT_USE.has_value) PyDict_Clear(cache_DO_NOT_USE.entries);
}
