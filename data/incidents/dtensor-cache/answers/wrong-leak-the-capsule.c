static void store_capsule(PyObject *thread_dict, intptr_t id) {
    PyObject *capsule = PyCapsule_New((void *)id, NULL, capsule_destructor);
    PyDict_SetItemString(thread_dict, CLEANUP_KEY, capsule);
}
