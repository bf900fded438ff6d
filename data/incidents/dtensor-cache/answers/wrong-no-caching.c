static PyObject *get_thread_local_cache(void) {
    reset(&cache_DO_NOT_USE);
    emplace(&cache_DO_NOT_USE);
    return value(&cache_DO_NOT_USE);
}
