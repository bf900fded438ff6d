// The lives of C++ objects. Each function has a bug unless `fixed`.
#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <deque>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <queue>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

struct Session {
    int id = 7;
    unsigned is_open : 1;
    Session() : is_open(1) {}
    ~Session() {
        is_open = 0;
    }
    void renumber() {
        id = 8;
    }
    void check() const {
        assert(id == 7);
    }
};

struct Joiner {
    std::thread thread;
    ~Joiner() {
        thread.join();
    }
};

struct JoinsLast {
    Joiner joiner;
    Session session;
};

struct JoinsFirst {
    Session session;
    Joiner joiner;
};

template <class Service> static void serve() {
    auto service = std::make_unique<Service>();
    service->joiner.thread = std::thread([&session = service->session] { session.check(); });
}

struct Shape {
    int sides = 3;
    virtual ~Shape() = default;
};

static std::function<int()> counter_of(bool fixed) {
    int count = 0;
    if (fixed)
        return [count]() mutable { return ++count; };
    return [&count] { return ++count; };
}

static void start_and_throw(std::thread &worker, bool fixed) {
    int total = 0;
    worker = std::thread([&] { total++; });
    if (fixed)
        worker.join();
    throw std::runtime_error("stop");
}

static std::thread start_on(std::shared_ptr<int> shared, bool fixed) {
    std::thread worker([&] { assert(*shared == 7); });
    if (fixed)
        worker.join();
    return worker;
}

template <class Work> static std::thread start_by_reference(const Work &work) {
    return std::thread([&work] { work(); });
}

struct Job {
    int size;
    void operator()() const {
        assert(size == 3);
    }
};

struct Order {
    bool is_done;
    std::string name;
};

extern "C" {

void plain_temporary(bool fixed) {
    if (fixed) {
        const Job &kept = Job{3};
        std::thread worker = start_by_reference(kept);
        worker.join();
    } else {
        std::thread worker = start_by_reference(Job{3});
        worker.join();
    }
}

void temporary_lambda(bool fixed) {
    int count = 0;
    start_by_reference([&count] { count++; }).join();
    if (!fixed) {
        std::thread worker = start_by_reference([&count] { count++; });
        worker.join();
    }
}

void written_after_pop(bool fixed) {
    std::vector<Order> orders(2);
    Order &last = orders.back();
    orders.pop_back();
    std::thread([&] {
        if (fixed)
            orders.emplace_back();
        last.is_done = true;
    }).join();
}

void popped_number(bool fixed) {
    std::vector<int> numbers{1, 2};
    int &last = numbers.back();
    numbers.pop_back();
    if (fixed)
        numbers.insert(numbers.end(), 1, 2);
    assert(last == 2);
}

void written_after_clear(bool fixed) {
    std::deque<long> numbers{1, 2, 3};
    long &second = numbers[1];
    numbers.clear();
    if (fixed)
        numbers.resize(2);
    second = 5;
}

void front_of_queue(bool fixed) {
    std::queue<int> jobs;
    std::mutex mutex;
    jobs.push(1);
    jobs.push(2);
    auto work = [&] {
        std::unique_lock lock(mutex);
        int copy = jobs.front();
        const int &job = fixed ? copy : jobs.front();
        jobs.pop();
        lock.unlock();
        assert(job > 0);
    };
    std::thread other(work);
    work();
    other.join();
}

struct Collector {
    Joiner joiner;
    std::vector<int> results{1};
};

void destroyed_vector(bool fixed) {
    Collector collector;
    collector.joiner.thread = std::thread([&] { assert(collector.results.size() == 1); });
    if (fixed)
        std::exchange(collector.joiner.thread, std::thread([] {})).join();
}

void destroyed_map(bool fixed) {
    std::optional<std::map<int, int>> cache(std::in_place);
    auto &entries = *cache;
    cache.reset();
    if (fixed)
        cache.emplace();
    assert(entries.empty());
}

void end_of_map(bool fixed) {
    std::map<int, int> prices{{1, 2}};
    static_cast<void>(+prices.find(2 - fixed)->second);
}

void end_of_list(bool fixed) {
    std::list<int> numbers{1};
    static_cast<void>(+*std::find(numbers.begin(), numbers.end(), 2 - fixed));
}

void end_of_vector(bool fixed) {
    std::vector<int> numbers{1};
    numbers.reserve(4);
    *std::find(numbers.begin(), numbers.end(), 2 - fixed) = 3;
}

class Ring {
    int slots[2], count = 0;
    int *next = slots;

  public:
    void push(int value) {
        *next++ = value;
        count++;
    }
};

void member_in_method(bool fixed) {
    Ring ring;
    for (int i = 0; i < 3 - fixed; i++)
        ring.push(i);
}

void member_std_array(bool fixed) {
    struct {
        std::array<int, 2> slots;
        int count;
    } table{};
    std::fill_n(table.slots.begin(), 3 - fixed, 1);
    table.count++;
}

void owned_array_leap(bool fixed) {
    auto small = std::make_unique<int[]>(4), large = std::make_unique<int[]>(1000);
    small[fixed ? 3 : 100] = 1;
}

void placed_after_reset(bool fixed) {
    std::optional<Order> order(std::in_place);
    Order *slot = &*order;
    order.reset();
    std::thread([&] {
        if (fixed)
            new (slot) Order{false, ""};
        slot->is_done = true;
    }).join();
}

void object_parameter(bool fixed) {
    auto number = std::make_shared<int>(7);
    for (int round = 0; round < 2; round++) {
        std::thread worker = start_on(number, fixed);
        if (worker.joinable())
            worker.join();
    }
}

void library_array(bool fixed) {
    std::array<int, 4> slots;
    std::fill_n(slots.data(), 5 - fixed, 1);
}

void rebuilt_by_the_library(bool fixed) {
    const std::string *last = nullptr;
    for (int round = 0; round < 2; round++) {
        std::string message = std::generic_category().message(EIO);
        last = &message;
        assert(!message.empty());
    }
    assert(fixed || !last->empty());
}

void destroyed_before_join(bool fixed) {
    Session early;
    Joiner joiner;
    Session late;
    joiner.thread = std::thread(&Session::check, fixed ? &early : &late);
}

void inner_block_joins(bool fixed) {
    std::thread outer;
    {
        int hits = 0;
        Joiner joiner{std::thread([] {})};
        outer = std::thread([&] { hits++; });
        if (fixed)
            outer.swap(joiner.thread);
    }
    outer.join();
}

void member(bool fixed) {
    fixed ? serve<JoinsFirst>() : serve<JoinsLast>();
}

void optional_reset(bool fixed) {
    std::optional<Session> session(std::in_place);
    const Session *current = &*session;
    session.reset();
    if (fixed)
        session.emplace();
    current->check();
}

void setter_after_reset(bool fixed) {
    std::optional<Session> session(std::in_place);
    Session &current = *session;
    session.reset();
    if (fixed)
        session = Session();
    current.renumber();
}

void placement(bool fixed) {
    alignas(Shape) static char storage[sizeof(Shape)];
    Shape *shape = new (storage) Shape;
    shape->~Shape();
    if (fixed)
        shape = new (storage) Shape;
    assert(shape->sides == 3);
}

void popped(bool fixed) {
    std::vector<Session> sessions(2);
    Session &last = sessions.back();
    sessions.pop_back();
    if (fixed)
        sessions.emplace_back();
    last.check();
}

void variant_changes(bool fixed) {
    std::variant<Session, long> state;
    Session &session = std::get<0>(state);
    if (!fixed) {
        std::thread other([&] { session.id = 8; });
        state.emplace<0>();
        other.join();
    }
    state = 5L;
    assert(std::get<1>(state) == 5);
}

void static_at_exit(bool fixed) {
    static Session shared;
    std::thread worker([] { shared.check(); });
    fixed ? worker.join() : worker.detach();
    std::exit(0);
}

void short_string(bool fixed) {
    std::string early = "a";
    Joiner joiner;
    std::string late = "b";
    joiner.thread =
        std::thread([](std::string *name) { assert(name->size() == 1); }, fixed ? &early : &late);
}

void returned_lambda(bool fixed) {
    auto next = counter_of(fixed);
    next();
}

void range_variable(bool fixed) {
    std::vector<int> jobs{7};
    std::vector<std::thread> workers;
    for (int job : jobs)
        workers.emplace_back([&, copy = job] { assert((fixed ? copy : job) == 7); });
    workers[0].join();
}

void unwound(bool fixed) {
    std::thread worker;
    try {
        start_and_throw(worker, fixed);
    } catch (const std::exception &) {
        if (!fixed)
            worker.join();
    }
}

void temporary(bool fixed) {
    std::string kept = "ab";
    auto check = [](const char *text) { assert(text[0] == 'a'); };
    std::thread worker(check, fixed ? kept.c_str() : std::string("ab").c_str());
    worker.join();
}

void promises_in_a_loop(bool fixed) {
    std::vector<std::thread> workers;
    for (int round = 0; round < 2; round++) {
        std::map<int, std::string> names{{round, "x"}};
        std::promise<void> done;
        auto finished = done.get_future();
        workers.emplace_back([&names, fixed, done = std::move(done)]() mutable {
            assert(names.size() == 1);
            done.set_value();
            assert(fixed || !names.empty());
        });
        finished.wait();
    }
    for (auto &worker : workers)
        worker.join();
}
}
