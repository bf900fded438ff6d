// A detached thread may use the logger after main has returned and its destructor has run.
#include <mutex>
#include <thread>
#include <vector>

struct Logger {
    static Logger &get() {
#ifdef LEAK
        static Logger &logger = *new Logger;
#else
        static Logger logger;
#endif
        return logger;
    }

    void count() {
        std::lock_guard<std::mutex> guard(mutex);
        counts[0]++;
    }

    std::mutex mutex;
    std::vector<int> counts{0};
};

int main() {
    Logger::get().count();
    std::thread([] { Logger::get().count(); }).detach();
}
