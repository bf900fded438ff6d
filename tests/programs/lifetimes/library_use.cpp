// Correct C++, in which the library destroys objects and builds others in their place.
#include <algorithm>
#include <array>
#include <cassert>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>
#include <string_view>
#include <thread>
#include <variant>
#include <vector>
using namespace std;
struct Base {
    virtual ~Base() {}
    int x = 1;
};
struct Empty {
    ~Empty() {}
};
struct L : virtual Base {
    string n = "l";
};
struct R : virtual Base, Empty {
    int r = 2;
    ~R() {
        assert(x);
    }
};
struct D : L, R {
    char c = 0;
    ~D() {
        assert(n.size());
    }
};
struct Item {
    string name;
    int v;
};
template <class T> T twice(T t) {
    T a[2] = {t, t}, b[1] = {t};
    for (const auto &e : a) {
        T c = e;
        b[0] = c;
    }
    return b[0];
}
struct Pool {
    mutex m;
    condition_variable cv;
    deque<function<void()>> q;
    bool stop = false;
    thread t;
    Pool()
        : t([this] {
              for (;;) {
                  function<void()> f;
                  {
                      unique_lock<mutex> l(m);
                      cv.wait(l, [&] { return stop || !q.empty(); });
                      if (q.empty())
                          return;
                      f = move(q.front());
                      q.pop_front();
                  }
                  f();
              }
          }) {}
    ~Pool() {
        {
            lock_guard<mutex> l(m);
            stop = true;
        }
        cv.notify_all();
        t.join();
    }
    int call(function<int()> f) {
        packaged_task<int()> task(f);
        auto r = task.get_future();
        auto sp = make_shared<packaged_task<int()>>(move(task));
        {
            lock_guard<mutex> l(m);
            q.push_back([sp] { (*sp)(); });
        }
        cv.notify_one();
        return r.get();
    }
};
static string label(string s, vector<int> v) {
    ostringstream o;
    o << s << v.size();
    return o.str();
}
static string_view head(const string &s) {
    return string_view(s).substr(0, 1);
}
int main() {
    for (int i = 0; i < 2; i++) {
        D d;
        auto p = make_unique<D>();
        assert(d.r + p->x == 3);
    }
    vector<Item> items;
    for (int i = 0; i < 5; i++)
        items.push_back({label("a", {1, i}), -i});
    sort(items.begin(), items.end(), [](Item a, const Item &b) { return a.v < b.v; });
    items.erase(items.begin());
    items.insert(items.begin(), Item{"z", 1});
    items.clear();
    items.resize(2);
    assert(items[1].name.empty());
    variant<string, int, Item> v = "s";
    v = 3;
    assert(get<1>(v) == 3);
    v = Item{"q", 1};
    auto w = v;
    v = string("t");
    swap(v, w);
    optional<Item> o;
    for (int i = 0; i < 2; i++) {
        o = Item{to_string(i), i};
        assert(head(o->name).size());
        o.reset();
        auto copy = o;
    }
    map<string, list<string>> m;
    m["a"].push_back("b");
    for (auto &[k, l] : m) {
        auto [a, b] = pair<int, string>(1, k);
        assert(a && b == k);
    }
    constexpr array<int, 2> k{1, 2};
    constexpr auto sq = [] {
        array<int, 2> r{};
        for (int i = 0; i < 2; i++)
            r[i] = i;
        return r;
    }();
    assert(twice(string("x")) == "x" && k[1] + sq[1] == 3);
    try {
        for (int i = 0;; i++) {
            Item it{"e", i};
            if (i)
                throw it;
        }
    } catch (Item e) {
        string s = e.name;
        assert(s == "e");
    }
    if (auto n = m.size(); n) {
        Item a{}, &b = a;
        b.v = 1;
    }
    Pool pool;
    for (int i = 0; i < 1; i++) {
        int local = i;
        string s = "k";
        assert(pool.call([&] { return local + (int)s.size(); }) == i + 1);
    }
}
