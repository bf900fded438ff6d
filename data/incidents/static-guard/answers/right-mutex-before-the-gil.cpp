#include <mutex>

static npy_api &get(PyObject *numpy) {
    static npy_api api;
    static std::mutex mutex;
    if (api.PyArray_Type_) return api;
    std::unique_lock<std::mutex> held(mutex, std::defer_lock);
    {
        gil_scoped_release released;
        held.lock();
    }
    if (!api.PyArray_Type_) api = lookup(numpy);
    return api;
}
