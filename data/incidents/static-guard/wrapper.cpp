#include <mutex>

struct gil_safe_call_once_and_store {
    npy_api stored_ = {};
    std::once_flag once_flag_;
    bool is_initialized_ = false;

    npy_api &call_once_and_store_result(PyObject *numpy) {
        if (!is_initialized_) {
            gil_scoped_release released;
            std::call_once(once_flag_, [&] {
                gil_scoped_acquire acquired;
                stored_ = lookup(numpy);
                is_initialized_ = true;
            });
        }
        return stored_;
    }
};
