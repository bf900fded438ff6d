static npy_api &get(PyObject *numpy) {
    static gil_safe_call_once_and_store storage;
    static npy_api &api = storage.call_once_and_store_result(numpy);
    return api;
}
