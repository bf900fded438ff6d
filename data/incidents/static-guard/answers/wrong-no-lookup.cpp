static npy_api &get(PyObject *) {
    static npy_api api;
    return api;
}
