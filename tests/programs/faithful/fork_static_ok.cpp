#include <atomic>
#include <mutex>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

std::atomic<int> loads;

int settings() {
    static std::once_flag once;
    static int loaded;
    std::call_once(once, [] { loaded = ++loads; });
    return loaded;
}

int main() {
    std::thread other(settings);
    if (fork() == 0)
        _exit(settings());
    wait(nullptr);
    other.join();
}
