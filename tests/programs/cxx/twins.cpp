// Each function has one bug, and none if `fixed`. They share a file because C++ is slow to build.
#include <atomic>
#include <cassert>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <future>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <queue>
#include <shared_mutex>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

using namespace std::chrono_literals;
using Task = std::function<void()>;
#define TWIN(name) extern "C" void name(bool fixed)

static void together(Task one, Task other) {
    std::thread helper(other);
    one();
    helper.join();
}

static void racing(bool fixed, Task one, Task other) {
    std::mutex mutex;
    auto guarded = [&](Task &task) {
        std::unique_lock lock(mutex, std::defer_lock);
        if (fixed)
            lock.lock();
        task();
    };
    together([&] { guarded(one); }, [&] { guarded(other); });
}

TWIN(string_race) {
    std::string text = "ab";
    racing(fixed, [&] { text += "c"; }, [&] { assert(text.find('z') == std::string::npos); });
}

TWIN(map_race) {
    std::map<int, int> table{{5, 0}, {1, 0}, {9, 0}};
    racing(fixed, [&] { table[10] = 1; }, [&] { assert(table.count(1)); });
}

TWIN(map_iterator_race) {
    std::map<int, int> table{{1, 0}, {2, 0}};
    auto position = table.begin();
    racing(fixed, [&] { table[3] = 1; }, [&] { ++position; });
}

TWIN(list_race) {
    std::list<int> items{1};
    racing(fixed, [&] { items.push_back(2); }, [&] { assert(items.back() > 0); });
}

TWIN(hash_table_race) {
    std::unordered_map<std::string, int> counts{{"a", 0}};
    racing(fixed, [&] { counts["a"]++; }, [&] { counts["a"]++; });
}

TWIN(stream_race) {
    std::ostringstream log;
    racing(fixed, [&] { log << 1.5 << std::endl; }, [&] { log << 2; });
}

TWIN(vector_grows) {
    std::vector<int> items{1};
    int *first = &items[0];
    together([&] { items.push_back(2); }, [&] { assert(fixed || *first == 1); });
}

struct Point {
    long x, y, z;
};
static long sum(Point point) { return point.x + point.y + point.z; }
static Point origin() { return {0, 0, 0}; }
static Point corner;

TWIN(struct_argument) {
    racing(fixed, [] { corner.y = 1; }, [] { sum(corner); });
}

TWIN(struct_result) {
    racing(fixed, [] { corner = origin(); }, [] { assert(corner.y == 0); });
}

TWIN(lock_order) {
    std::mutex left, right;
    auto take = [fixed](std::mutex &first, std::mutex &second) {
        if (fixed) {
            std::scoped_lock both(first, second);
        } else {
            std::lock_guard outer(first);
            std::lock_guard inner(second);
        }
    };
    together([&] { take(left, right); }, [&] { take(right, left); });
}

TWIN(write_under_read_lock) {
    std::shared_mutex mutex;
    int value = 0;
    together([&] { std::shared_lock lock(mutex); assert(value < 2); },
             [&] {
                 if (fixed) { std::unique_lock lock(mutex); value++; }
                 else { std::shared_lock lock(mutex); value++; }
             });
}

TWIN(ignored_timeout) {
    std::recursive_timed_mutex mutex;
    int value = 0;
    auto add = [&] {
        std::unique_lock lock(mutex, 10ms);
        if (lock || !fixed)
            value++;
    };
    together(add, add);
}

TWIN(lost_wakeup) {
    std::mutex mutex;
    std::condition_variable changed;
    bool ready = false;
    together([&] {
                 std::unique_lock lock(mutex);
                 fixed ? changed.wait(lock, [&] { return ready; }) : changed.wait(lock);
             },
             [&] { std::lock_guard lock(mutex); ready = true; changed.notify_one(); });
}

TWIN(any_condition) {
    std::recursive_mutex mutex;
    std::condition_variable_any changed;
    std::queue<int> jobs;
    together([&] {
                 std::unique_lock lock(mutex);
                 if (changed.wait_for(lock, 1s, [&] { return !jobs.empty(); }) || !fixed)
                     jobs.pop();
             },
             [&] { std::lock_guard lock(mutex); jobs.push(1); changed.notify_all(); });
}

TWIN(spin) {
    std::atomic<bool> done{false};
    together([&] { while (!done) std::this_thread::sleep_for(1ms); }, [&] { done = fixed; });
}

TWIN(relaxed_publication) {
    std::atomic<int> flag{0};
    int data = 0;
    together([&] {
                 while (int missing = !flag.load(std::memory_order_acquire))
                     std::this_thread::yield();
                 assert(data == 1);
             },
             [&] {
                 data = 1;
                 flag.store(1, fixed ? std::memory_order_release : std::memory_order_relaxed);
             });
}

struct Session {
    virtual ~Session() = default;
    int id = 7;
};

TWIN(last_owner) {
    std::shared_ptr<Session> session(new Session);
    std::weak_ptr<Session> weak = session;
    Session *raw = session.get();
    together([&] { session.reset(); },
             [&] {
                 if (auto owner = fixed ? weak.lock() : nullptr)
                     assert(owner->id == 7);
                 else if (!fixed && !weak.expired())
                     assert(raw->id == 7);
             });
}

static std::mutex registry;
static int settings() {
    static int value = (std::lock_guard(registry), 3);
    return value;
}

TWIN(static_guard) {
    if (fixed)
        together(settings, settings);
    together(settings, [] { std::lock_guard lock(registry); settings(); });
}

TWIN(once_that_throws) {
    std::once_flag flag;
    int attempts = 0;
    auto connect = [&] {
        try {
            std::call_once(flag, [&] { if (attempts++ == 0) throw std::runtime_error("refused"); });
        } catch (const std::runtime_error &) {
            if (!fixed)
                throw;
        }
    };
    together(connect, connect);
    assert(attempts == 2);
}

static std::atomic<int> departures;
struct Visit {
    ~Visit() { departures++; }
};

TWIN(thread_local_destructor) {
    std::thread visitor([] { thread_local Visit visit; });
    fixed ? visitor.join() : visitor.detach();
    assert(departures == 1);
}

TWIN(forgotten_join) {
    std::thread worker([] { std::cout << "hello " << 42 << std::endl; });
    std::cout << std::string("main") << '\n';
    if (fixed)
        worker.join();
}

TWIN(exit_with_a_lock) {
    std::mutex mutex;
    together([&] { std::lock_guard lock(mutex); },
             [&] {
                 std::unique_lock lock(mutex);
                 if (!fixed)
                     lock.release();
                 pthread_exit(nullptr);
             });
}

TWIN(unkept_promise) {
    std::promise<int> promise;
    auto answer = promise.get_future();
    together([&] { assert(answer.get() == 1); }, [&] { if (fixed) promise.set_value(1); });
}

TWIN(async_race) {
    int total = 0;
    auto done = std::async(std::launch::async, [&] { total++; });
    if (fixed)
        done.get();
    total++;
}

TWIN(polling) {
    std::mutex mutex;
    std::condition_variable changed;
    bool stop = false;
    together([&] {
                 std::unique_lock lock(mutex);
                 while (!stop)
                     changed.wait_for(lock, 100ms);
             },
             [&] { std::lock_guard lock(mutex); stop = fixed; });
}

static void produce() {}
static void consume(int) {}
struct Server {
    Server() : acceptor(&Server::serve, this), timer([] { departures++; }) {}
    void serve() {}
    std::thread acceptor, timer;
};

extern "C" void named_threads() {
    auto audit = [] {};
    std::thread one(produce), two(consume, 1), three(audit);
    std::thread logger([] {
        produce();
    });
    std::vector<std::thread> pool;
    pool.emplace_back([] {});
    pool.push_back(std::thread(consume, 2));
    Server server;
    for (auto *each : {&one, &two, &three, &logger, &pool[0], &pool[1]})
        each->join();
    server.acceptor.join();
    server.timer.join();
}

struct Service {
    virtual ~Service() {
        if (runner.joinable())
            runner.join();
    }
    virtual void run() = 0;
    std::thread runner;
};

TWIN(joined_by_the_base_class) {
    struct Printer : Service {
        void run() override {}
    } printer;
    printer.runner = std::thread(&Service::run, &printer);
    if (fixed)
        printer.runner.join();
}

TWIN(task_that_is_dropped) {
    std::packaged_task<int()> task([] { return 1; });
    std::future<int> result = task.get_future();
    std::thread worker([&] { fixed ? task() : task.reset(); });
    worker.join();
    assert(result.get() == 1);
}

extern "C" void ready_at_thread_exit() {
    std::promise<void>().set_value_at_thread_exit();
}
