static void capsule_destructor(PyObject *capsule) {
    intptr_t id = (intptr_t)PyCapsule_GetPointer(capsule, NULL);
    if (all_thread_caches[id]) {
        reset(all_thread_caches[id]);
        all_thread_caches[id] = NULL;
    }
}

static PyObject *get_thread_local_cache(void) {
    if (!cache_DO_NOT_USE.has_value) {
        emplace(&cache_DO_NOT_USE);
        intptr_t id = this_thread_id();
        assert(id <= max_threads);
        all_thread_caches[id] = &cache_DO_NOT_USE;
        PyObject *thread_dict = PyThreadState_GetDict();
        store_capsule(thread_dict, id);
    }
    return value(&cache_DO_NOT_USE);
}
