#include <condition_variable>
#include <mutex>

static npy_api &get(PyObject *numpy) {
    static npy_api api;
    static std::mutex mutex;
    static std::condition_variable finished;
    static bool is_started, is_finished;
    gil_scoped_release released;
    std::unique_lock<std::mutex> held(mutex);
    if (is_started) {
        while (!is_finished) finished.wait(held);
        return api;
    }
    is_started = true;
    held.unlock();
    {
        gil_scoped_acquire acquired;
        api = lookup(numpy);
    }
    held.lock();
    is_finished = true;
    finished.notify_one();
    return api;
}
