static npy_api &get(PyObject *numpy) {
    static npy_api api;
    static bool started;
    if (!started) {
        started = true;
        api = lookup(numpy);
    }
    return api;
}
