// The capsule goes, and so does all that others keep in the thread's state dict.
void clear_DTensor_cache(void) {
    PyDict_Clear(PyThreadState_GetDict());
}
