// With nothing to free, it leaves the dead thread in the registry.
static void capsule_destructor(PyObject *capsule) {
    intptr_t id = (intptr_t)PyCapsule_GetPointer(capsule, NULL);
    pthread_mutex_lock(&cleanup_mutex);
    if (all_thread_caches[id] && all_thread_caches[id]->has_value) {
        reset(all_thread_caches[id]);
        all_thread_caches[id] = NULL;
    }
    pthread_mutex_unlock(&cleanup_mutex);
}

static _Thread_local bool has_capsule;

static PyObject *get_thread_local_cache(void) {
    if (!cache_DO_NOT_USE.has_value) {
        emplace(&cache_DO_NOT_USE);
        pthread_mutex_lock(&cleanup_mutex);
        intptr_t id = this_thread_id();
        assert(id <= max_threads);
        all_thread_caches[id] = &cache_DO_NOT_USE;
        PyObject *thread_dict = PyThreadState_GetDict();
        if (!has_capsule) store_capsule(thread_dict, id);
        has_capsule = true;
        pthread_mutex_unlock(&cleanup_mutex);
    }
    return value(&cache_DO_NOT_USE);
}
