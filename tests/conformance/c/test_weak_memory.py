"""Weak memory in whole programs. tests/conformance/weak holds the model against its axioms."""

import threading

import pytest

import kit
from kit.trace.memory import Operation, Order

SHORT = """
#define put(x, v, order) atomic_store_explicit(&x, v, memory_order_##order)
#define get(x, order) atomic_load_explicit(&x, memory_order_##order)
#define add(x, v, order) atomic_fetch_add_explicit(&x, v, memory_order_##order)
atomic_int x, y, z; int r, s, plain;
"""


@pytest.fixture
def store_buffering(c_threads):
    def explore(fence, **options):
        first = f"put(x, 1, relaxed); {fence}; r = get(y, relaxed);"
        second = f"put(y, 1, relaxed); {fence}; s = get(x, relaxed);"
        return c_threads(SHORT, first, second, after="assert(r || s);", **options)

    return explore


@pytest.fixture
def message(c_threads):
    def explore(before="", after="", **options):
        send = f"put(x, 1, relaxed); {before}; put(y, 1, relaxed);"
        receive = f"while (!get(y, relaxed)) {{}} {after}; assert(get(x, relaxed));"
        return c_threads(SHORT, send, receive, **options)

    return explore


def remedy_of(result):
    return [(each.operation, each.order, each.adds_fence) for each in result.outcome.remedy]


@pytest.mark.parametrize(
    ("fence", "in_c11", "on_x86"),
    [
        ('__asm__ volatile("" ::: "memory")', "assertion", "assertion"),
        ("atomic_signal_fence(memory_order_seq_cst)", "assertion", "assertion"),
        ("atomic_thread_fence(memory_order_acq_rel)", "assertion", "assertion"),
        ('asm volatile("sfence" ::: "memory")', "assertion", "assertion"),
        ('__asm__ __volatile__("mfence"\n::: "memory")', "passed", "passed"),
        ('asm volatile("lock; addl $0,0(%%rsp)" ::: "cc", "memory")', "passed", "passed"),
        ("__builtin_ia32_mfence()", "passed", "passed"),
        ("int own = 0; __sync_fetch_and_add(&own, 0)", "passed", "passed"),
        ("atomic_int own = 0; own++", "assertion", "passed"),
        ("lock(); unlock()", "passed", "passed"),
    ],
)
def test_a_fence_counts_as_what_it_is(store_buffering, fence, in_c11, on_x86):
    assert store_buffering(fence).verdict == in_c11
    assert store_buffering(fence, memory="tso").verdict == on_x86


def test_a_fence_in_a_macro_keeps_the_lines(c_code):
    source = '#define mb() asm volatile("mfence" \\\n ::: "memory")\nint main() { mb(); abort(); }'
    assert kit.explore(None, c_code(source)).summary.endswith("snippet.c:19.")


def test_each_model_allows_less_than_the_one_before(store_buffering, message):
    models = ("c11", "tso", "sc")
    assert [message(memory=each).verdict for each in models] == ["assertion", "passed", "passed"]
    verdicts = [store_buffering("", memory=each).verdict for each in models]
    assert verdicts == ["assertion", "assertion", "passed"]


def test_an_unknown_model_is_refused(message):
    with pytest.raises(kit.KitError, match='"c11", "tso" or "sc", not \'arm\''):
        message(memory="arm")


def test_a_miss_names_both_stores_and_the_machine(message, store_buffering):
    result = message()
    (miss,) = result.trace.misses
    assert (miss.source.value, miss.source.thread) == ("0", None)
    assert (miss.newest.value, result.trace.steps[miss.newest.step].thread) == ("1", "a")
    assert (miss.is_possible_on_x86, result.outcome.fails_on_x86) == (False, False)
    assert store_buffering("").outcome.fails_on_x86 is True


def test_the_remedy_is_the_weakest(message, store_buffering):
    send, receive = (Operation.STORE, Order.RELEASE, False), (Operation.LOAD, Order.ACQUIRE, False)
    assert remedy_of(message()) == [send, receive]
    assert remedy_of(message("atomic_thread_fence(memory_order_release)")) == [receive]
    assert remedy_of(store_buffering("")) == [(Operation.STORE, Order.RELAXED, True)] * 2


def test_a_race_that_no_order_cures_has_no_remedy(c_threads):
    result = c_threads(SHORT, "plain++; add(x, 1, relaxed);", "plain++; add(x, 1, relaxed);")
    assert (result.verdict, result.outcome.remedy) == ("data-race", ())


def test_a_store_can_land_under_an_earlier_one(c_threads):
    bodies = "put(x, 1, release); put(y, 2, release);", "put(y, 1, release); put(x, 2, release);"
    check = "assert(x == 2 || y == 2);"
    assert len(c_threads(SHORT, *bodies, after=check).trace.misses) == 1
    assert c_threads(SHORT, *bodies, after=check, memory="tso").verdict == "passed"


def test_a_failure_with_fewer_misses_comes_first(c_threads):
    send = "put(x, 1, relaxed); put(y, 1, relaxed); put(z, 1, relaxed);"
    both = "if (get(z, relaxed)) { r = get(x, relaxed); s = get(y, relaxed); assert(r || s); %s }"
    assert len(c_threads(SHORT, send, both % "").trace.misses) == 2
    assert len(c_threads(SHORT, send, both % "assert(r);").trace.misses) == 1
    never = "if (get(z, relaxed)) assert(get(x, relaxed)); else assert(!get(y, relaxed));"
    assert c_threads(SHORT, send, never).trace.misses == []


def test_a_spin_sees_the_newest_value_in_the_end(c_threads):
    send = "put(x, 1, relaxed); put(y, 1, relaxed);"
    wait = "while (!get(y, relaxed)) {} while (get(x, relaxed) != %d) {}"
    assert c_threads(SHORT, send, wait % 1).verdict == "passed"
    assert c_threads(SHORT, send, wait % 2).verdict == "livelock"


@pytest.mark.parametrize(
    ("orders", "verdict"), [("release acquire", "assertion"), ("seq_cst seq_cst", "passed")]
)
def test_petersons_lock(c_threads, orders, verdict):
    store, load = orders.split()
    body = (
        f"put(MINE, 1, {store}); put(z, TURN, {store});"
        f"while (get(OTHER, {load}) && get(z, {load}) == TURN) {{}}"
        f"put(inside, get(inside, relaxed) + 1, relaxed); put(MINE, 0, {store});"
    )
    bodies = (
        body.replace("MINE", mine).replace("OTHER", other).replace("TURN", turn)
        for mine, other, turn in ("xy1", "yx2")
    )
    result = c_threads(SHORT + "atomic_int inside;", *bodies, after="assert(inside == 2);")
    assert result.verdict == verdict


def test_a_weak_exchange_may_be_stale_or_spurious(c_threads):
    send = "put(x, 1, relaxed); put(y, 1, relaxed);"
    receive = (
        "if (get(y, relaxed)) { int old = 1; if (!atomic_compare_exchange_weak_explicit("
        "&x, &old, 2, memory_order_relaxed, memory_order_relaxed)) { if (old) r = 1; else s = 1; }}"
    )
    result = c_threads(SHORT, send, receive, after="assert(!r);\nassert(!s);", keep_going=True)
    assert [len(each.trace.misses) for each in result.failures] == [0, 1]


def test_orders_that_are_strong_enough_cost_no_executions(c_threads):
    def executions(release, acquire, relaxed):
        send = f"add(z, 1, {relaxed}); put(x, 1, {relaxed}); put(y, 1, {release});"
        receive = f"if (get(y, {acquire})) assert(get(x, {relaxed})); add(z, 1, {relaxed});"
        result = c_threads(SHORT, send, receive)
        assert result.verdict == "passed"
        return result.executions

    assert executions("release", "acquire", "relaxed") == executions(*["seq_cst"] * 3)


@pytest.mark.parametrize(
    ("prepare", "use", "words"),
    [
        ("atomic_init(&x, 0);", "x++;", "a writes x"),
        ("pthread_cond_init(&c, 0);", "pthread_cond_signal(&c);", "a initialises c"),
        ("lock(); unlock();", "pthread_mutex_destroy(&m);", "b destroys it"),
        ("r = *heap;", "free(heap);", "b frees it"),
        ("r = *heap;", "realloc(heap, 64);", "b frees it"),
    ],
)
def test_beginnings_and_ends_are_plain_writes(c_threads, prepare, use, words):
    def explore(release, acquire):
        bodies = f"{prepare} put(y, 1, {release});", f"if (get(y, {acquire})) {{ {use} }}"
        return c_threads(SHORT + "int *heap;", *bodies, before="heap = calloc(1, 4);")

    racing = explore("relaxed", "relaxed")
    assert racing.verdict == "data-race"
    assert words in racing.summary
    assert explore("release", "acquire").verdict == "passed"


@pytest.mark.parametrize(("order", "verdict"), [("relaxed", "data-race"), ("seq_cst", "passed")])
def test_a_constructors_store_to_an_atomic_is_plain(order, verdict):
    source = f"""#include <atomic>
        #include <thread>
        struct Counter {{ std::atomic<int> hits{{0}}; }};
        std::atomic<Counter *> shared;
        int main() {{
            std::thread user([] {{
                if (auto *c = shared.load(std::memory_order_{order})) c->hits++;
            }});
            shared.store(new Counter, std::memory_order_{order});
            user.join();
        }}"""
    assert kit.explore(None, kit.Snippet(source, "counter.cpp")).verdict == verdict


def test_a_schedule_is_refused_under_a_model_that_forbids_it(c_code):
    snippet = c_code(
        SHORT + "void send_it(void) { put(x, 1, relaxed); put(y, 1, relaxed); }\n"
        "void take(void) { if (get(y, relaxed)) assert(get(x, relaxed)); }"
    )

    def scenario(lib):
        threading.Thread(target=lib.send_it).start()
        lib.take()

    found = kit.explore(scenario, snippet)
    assert kit.replay(scenario, snippet, found.schedule).summary == found.summary
    with pytest.raises(kit.KitError, match="does not let main miss that store"):
        kit.replay(scenario, snippet, found.schedule, memory="tso")
    table = kit.compare({"message": scenario}, {"it": snippet}, memory=["tso", "c11"])
    assert [table["it", name].verdict for name in table.scenarios] == ["passed", "assertion"]
    assert list(table.scenarios) == ["message on tso", "message on c11"]


@pytest.mark.parametrize(("order", "verdict"), [("relaxed", "data-race"), ("seq_cst", "passed")])
def test_the_end_of_a_local_is_a_plain_write(c_threads, order, verdict):
    lend = f"{{ int result = 0; slot = &result; while (!get(y, {order})) {{}} }}"
    fill = f"while (!slot) {{}} *slot = 1; put(y, 1, {order});"
    result = c_threads(SHORT + "int *_Atomic slot;", lend, fill)
    assert result.verdict == verdict
    assert verdict == "passed" or "b writes result" in result.summary


def test_neighbouring_atomics_of_different_sizes_keep_their_own_stores(c_threads):
    shared = SHORT + "_Alignas(8) struct { char pad; atomic_char small; atomic_int large; } both;"
    send = "put(both.large, 256, relaxed); put(both.small, 1, relaxed);"
    receive = "if (get(both.small, relaxed)) assert(get(both.large, relaxed) == 256);"
    (miss,) = c_threads(shared, send, receive).trace.misses
    assert (miss.source.value, miss.newest.value) == ("0", "256")


def test_a_failure_that_x86_can_make_comes_first(c_threads):
    send = "put(z, 1, relaxed); put(x, 1, relaxed); r = get(y, relaxed);"
    receive = "put(y, 1, relaxed); if ((s = get(x, relaxed))) assert(get(z, relaxed));"
    for bodies in ((send, receive), (receive, send)):
        (miss,) = c_threads(SHORT, *bodies, after="assert(r || s);").trace.misses
        assert miss.is_possible_on_x86


@pytest.mark.parametrize(("order", "verdict"), [("RELEASE", "inconclusive"), ("SEQ_CST", "passed")])
def test_the_same_bytes_at_two_sizes(c_threads, order, verdict):
    shared = "union { int whole; short half; } flag; int plain;"
    send = f"plain = 1; __atomic_store_n(&flag.half, 1, __ATOMIC_{order});"
    receive = "if (__atomic_load_n(&flag.whole, __ATOMIC_SEQ_CST)) assert(plain);"
    assert c_threads(shared, send, receive).verdict == verdict


def test_the_remedy_may_be_the_order_of_a_failed_exchange(c_threads):
    receive = (
        "int old = 0; if (!atomic_compare_exchange_strong_explicit("
        "&y, &old, 2, memory_order_acq_rel, memory_order_relaxed)) assert(get(x, relaxed));"
    )
    result = c_threads(SHORT, "put(x, 1, relaxed); put(y, 1, release);", receive)
    assert remedy_of(result) == [(Operation.LOAD, Order.ACQUIRE, False)]
    assert "change the order on failure" in repr(result)


def test_a_large_atomics_stores_have_their_values(c_threads):
    shared = SHORT + "struct big { long a, b, c; }; _Atomic struct big all;"
    send = "put(all, ((struct big){1, 2, 3}), relaxed); put(y, 1, relaxed);"
    receive = "if (get(y, relaxed)) { struct big seen = get(all, relaxed); assert(seen.c); }"
    (miss,) = c_threads(shared, send, receive).trace.misses
    assert (miss.source.value, miss.newest.value) == ("{a=0, b=0, c=0}", "{a=1, b=2, c=3}")
