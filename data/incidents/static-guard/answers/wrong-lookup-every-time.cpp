static npy_api &get(PyObject *numpy) {
    static npy_api api;
    api = lookup(numpy);
    return api;
}
