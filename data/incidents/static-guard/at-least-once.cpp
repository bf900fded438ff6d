static npy_api &get(PyObject *numpy) {
    static npy_api api;
    static bool initialized_ = false;
    if (!initialized_) {
        npy_api found = lookup(numpy);
        if (!initialized_) {
            api = found;
            initialized_ = true;
        }
    }
    return api;
}
