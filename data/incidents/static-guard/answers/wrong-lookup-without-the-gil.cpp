static npy_api &get(PyObject *numpy) {
    gil_scoped_release released;
    static npy_api api = lookup(numpy);
    return api;
}
