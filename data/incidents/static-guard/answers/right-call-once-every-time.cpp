#include <mutex>

static npy_api &get(PyObject *numpy) {
    static npy_api api;
    static std::once_flag once;
    gil_scoped_release released;
    std::call_once(once, [&] {
        gil_scoped_acquire acquired;
        api = lookup(numpy);
    });
    return api;
}
