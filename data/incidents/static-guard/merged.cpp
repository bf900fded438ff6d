static npy_api &get(PyObject *numpy) {
    static gil_safe_call_once_and_store storage;
    return storage.call_once_and_store_result(numpy);
}
