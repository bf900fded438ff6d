#include <mutex>

static npy_api &get(PyObject *numpy) {
    static npy_api api;
    static std::once_flag once_flag_;
    std::call_once(once_flag_, [&] { api = lookup(numpy); });
    return api;
}
