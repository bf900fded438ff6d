#include <atomic>
#include <mutex>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

std::atomic<int> loads;

int settings() {
    static int loaded = ++loads;
    return loaded;
}

int main() {
    std::thread other(settings);
    if (fork() == 0)
        _exit(settings());
    wait(nullptr);
    other.join();
}
