static npy_api &get(PyObject *numpy) {
    gil_scoped_release released;
    gil_scoped_acquire acquired;
    static npy_api api = lookup(numpy);
    return api;
}
