static npy_api &get(PyObject *numpy) {
    static npy_api api;
    if (!api.PyArray_Type_) api = lookup(numpy);
    return api;
}
