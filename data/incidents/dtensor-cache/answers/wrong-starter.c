static PyObject *get_thread_local_cache(void) {
    if (!cache_DO_NOT_USE.has_value) {
        emplace(&cache_DO_NOT_USE);
        pthread_mutex_lock(&cleanup_mutex);
        intptr_t id = this_thread_id();
        assert(id <= max_threads);
        all_thread_caches[id] = &cache_DO_NOT_USE;
        PyObject *thread_dict = PyThreadState_GetDict();
        store_capsule(thread_dict, id);
        pthread_mutex_unlock(&cleanup_mutex);
    }
    return value(&cache_DO_NOT_USE);
}

void clear_DTensor_cache(void) {
    reset(&cache_DO_NOT_USE);
}
