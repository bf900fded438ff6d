#include <unistd.h>

static npy_api &get(PyObject *numpy) {
    {
        gil_scoped_release released;
        usleep(10000);
    }
    static npy_api api = lookup(numpy);
    return api;
}
