// A busy mutex may be another thread's, and then this thread ends with its cache registered.
static void capsule_destructor(PyObject *capsule) {
    intptr_t id = (intptr_t)PyCapsule_GetPointer(capsule, NULL);
    if (pthread_mutex_trylock(&cleanup_mutex) != 0) return;
    if (all_thread_caches[id]) {
        reset(all_thread_caches[id]);
        all_thread_caches[id] = NULL;
    }
    pthread_mutex_unlock(&cleanup_mutex);
}
