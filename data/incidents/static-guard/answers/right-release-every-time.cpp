static npy_api &get(PyObject *numpy) {
    gil_scoped_release released;
    static npy_api api = [&] {
        gil_scoped_acquire acquired;
        return lookup(numpy);
    }();
    return api;
}
