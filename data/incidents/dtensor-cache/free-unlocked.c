// Takes a thread's cache out of the registry. No Python code can run in here.
static OptionalCache take_cache(intptr_t id) {
    OptionalCache taken = {0};
    pthread_mutex_lock(&cleanup_mutex);
    if (all_thread_caches[id]) {
        taken = *all_thread_caches[id];
        all_thread_caches[id]->has_value = false;
        all_thread_caches[id] = NULL;
    }
    pthread_mutex_unlock(&cleanup_mutex);
    return taken;
}

// Frees a thread's cache while that thread can still use Python.
static void capsule_destructor(PyObject *capsule) {
    intptr_t id = (intptr_t)PyCapsule_GetPointer(capsule, NULL);
    OptionalCache taken = take_cache(id);
    reset(&taken);
}

// Called when the module is unloaded, for the threads that are still alive.
void cleanup_thread_local_caches(void) {
    for (int id = 1; id <= max_threads; id++) {
        OptionalCache taken = take_cache(id);
        reset(&taken);
    }
}
