#include <mutex>

static npy_api &get(PyObject *numpy) {
    static npy_api api;
    static std::mutex mutex;
    std::lock_guard<std::mutex> held(mutex);
    if (!api.PyArray_Type_) api = lookup(numpy);
    return api;
}
