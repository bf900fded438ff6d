// A clear undoes all that the getter did, so the next use really is a first one.
void clear_DTensor_cache(void) {
    PyObject *thread_dict = PyThreadState_GetDict();
    if (PyDict_GetItemString(thread_dict, CLEANUP_KEY))
        PyDict_DelItemString(thread_dict, CLEANUP_KEY);
}
