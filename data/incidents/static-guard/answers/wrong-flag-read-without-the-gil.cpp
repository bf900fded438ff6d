#include <mutex>

static npy_api &get(PyObject *numpy) {
    static npy_api api;
    static std::once_flag once;
    static bool ready;
    gil_scoped_release released;
    if (!ready) {
        std::call_once(once, [&] {
            gil_scoped_acquire acquired;
            api = lookup(numpy);
            ready = true;
        });
    }
    return api;
}
