import collections
import threading
import types

import pytest

import kit
from kit.trace.steps import Action
from kit.view.wording import effect_phrase

COUNTER = kit.Snippet(
    """#include <assert.h>
#include <stdlib.h>
struct entry { int id; };
static struct entry entries[4];
static struct entry *spare;
void add(void) {
    entries[2].id++;
}
void check(int expected) { assert(entries[2].id == expected); }
void open_spare(void) { spare = calloc(1, sizeof *spare); }
void use_spare(void) { spare->id = 1; }
void close_spare(void) { free(spare); }
""",
    "counter.c",
)


def two_adds(lib):
    watchdog = threading.Thread(target=lib.add, name="watchdog")
    watchdog.start()
    lib.add()
    watchdog.join()
    lib.check(2)


@pytest.fixture(scope="module")
def lost_update():
    return kit.explore(two_adds, COUNTER)


def test_names_and_values_come_from_the_code(lost_update):
    accesses = [
        (step.thread, effect.action, effect.target, effect.value)
        for step in lost_update.trace.steps
        for effect in step.effects
        if step.stack and step.stack[0].line == 7
    ]
    assert sorted(accesses, key=str) == [
        (thread, action, "entries[2].id", value)
        for thread in ("main", "watchdog")
        for action, value in ((Action.READ, "0"), (Action.WRITE, "1"))
    ]
    assert "0x" not in repr(lost_update)


def test_a_replay_in_a_new_process_gives_the_same_trace(lost_update):
    assert kit.replay(two_adds, COUNTER, lost_update.schedule).trace == lost_update.trace


def test_the_nearest_pass_shares_its_start_and_replays_without_being_a_pass(lost_update):
    (found,) = lost_update.outcome.counterexamples
    shared = found.parting.step
    assert found.trace.steps[: shared - 1] == found.nearest_pass.steps[: shared - 1]
    replayed = kit.replay(two_adds, COUNTER, found.nearest_pass.schedule, allow_races=True)
    assert (replayed.verdict, replayed.trace) == ("inconclusive", found.nearest_pass)


def test_a_failure_is_shrunk_to_the_fewest_turns():
    def scenario():
        lock, log = threading.Lock(), []

        def write(letter):
            for _ in range(3):
                with lock:
                    log.append(letter)
            assert log[0] != "b"

        for letter in "ab":
            threading.Thread(target=write, args=letter, name=letter).start()

    assert kit.explore(scenario).schedule.count(",") == 1


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        ("v1 main, ghost", "step 7, in turn 2 .*no such thread"),
        ("v1 main to add:99", "turn 1 .*does not get to add:99"),
        ("v1 main, main", "turn 2 .*blocked or has ended"),
        ("v1 main", "the program goes on"),
        ("v1 main, watchdog, main, watchdog", "turn 4 .*the program is over"),
        ("v1 main (choices 1), watchdog, main", "choices"),
    ],
)
def test_a_schedule_that_does_not_fit_is_refused(schedule, message):
    with pytest.raises(kit.KitError, match=message.replace("step 7", r"step \d+")):
        kit.replay(two_adds, COUNTER, schedule)


def test_a_schedule_is_refused_after_the_code_has_changed(lost_update):
    fixed = COUNTER.variant("void add(void) { __atomic_fetch_add(&entries[2].id, 1, 5); }")
    with pytest.raises(kit.KitError, match=r"stops fitting this code at step \d+"):
        kit.replay(two_adds, fixed, lost_update.schedule)


def test_going_on_tells_some_from_every_and_collects_each_failure():
    def always(lib):
        thread = threading.Thread(target=lib.add)
        thread.start()
        lib.check(1)
        thread.join()
        lib.check(0)

    some = kit.explore(two_adds, COUNTER, keep_going=True)
    every = kit.explore(
        always,
        COUNTER.variant("void check(int n) { if (n) assert(entries[2].id); else abort(); }"),
        keep_going=True,
    )
    assert (some.failing, some.complete) == ("some", True)
    assert (every.failing, len(every.failures)) == ("every", 2)
    assert kit.explore(always, COUNTER).failing is None


def test_a_failure_found_before_a_restart_is_kept():
    def scenario(lib):
        lib.open_spare()
        threading.Thread(target=lib.use_spare).start()
        lib.close_spare()

    result = kit.explore(scenario, COUNTER, keep_going=True)
    assert (result.verdict, result.failing) == ("use-after-free", "some")
    assert "writes spare->id after it was freed" in result.summary


def test_a_budget_that_runs_out_is_never_a_pass():
    def scenario():
        log = []
        for number in range(4):
            threading.Thread(target=log.append, args=[number]).start()

    enough = kit.explore(scenario).executions
    assert kit.explore(scenario, max_executions=enough).verdict == "passed"
    short = kit.explore(scenario, max_executions=enough - 1)
    assert (short.verdict, short.complete) == ("inconclusive", False)


def test_odd_thread_names_survive_the_schedule():
    def scenario():
        def fail():
            raise ValueError

        threading.Thread(target=fail, name='é, "$(x)" to:1 %41').start()

    result = kit.explore(scenario)
    assert not set(result.schedule) & set('"$()')
    assert kit.replay(scenario, None, result.schedule).trace == result.trace


def test_lambdas_that_share_a_line_keep_their_own_code():
    passes, fails = (lambda: 1 / 1), (lambda: 1 / 0)
    assert [kit.explore(each).verdict for each in (passes, fails)] == ["passed", "assertion"]


def test_a_result_has_no_truth_value(lost_update):
    with pytest.raises(TypeError, match="verdict"):
        bool(lost_update)


def generator_scenario():
    yield


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((None,), "Give a scenario"),
        ((3,), "must be a function"),
        ((two_adds,), "needs an argument"),
        ((generator_scenario, COUNTER), "must take one argument"),
        ((generator_scenario,), "body never ran"),
        ((two_adds, "int x;"), "must be a kit.Snippet"),
        ((eval("lambda: None", {}),), "source of <lambda> cannot be found"),
        ((lambda held=generator_scenario(): None,), "cannot be sent"),  # noqa: B008
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(kit.KitError, match=message):
        kit.explore(*arguments)


def phrases(result):
    return [effect_phrase(effect) for step in result.trace.steps for effect in step.effects]


def test_nested_locks_and_re_entry_are_steps():
    snippet = kit.Snippet("""#define _GNU_SOURCE
        #include <pthread.h>
        #include <stdlib.h>
        pthread_mutex_t m = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
        static void last(void) { pthread_mutex_lock(&m); pthread_mutex_unlock(&m); }
        int main(void) { pthread_mutex_lock(&m); atexit(last); }""")
    assert phrases(kit.explore(None, snippet)) == [
        "locks m",
        "enters last",
        "locks m (again, now 2 deep)",
        "unlocks m (but still holds it)",
        "exits",
    ]


def test_a_hardware_call_is_one_move_and_one_step(tmp_path):
    (tmp_path / "card.c").write_text(
        "static int sent;\nvoid send_one(int n) { sent += n; }\nint count(void) { return sent; }\n"
    )
    (tmp_path / "driver.c").write_text(
        "void send_one(int); int count(void);\n"
        "void drive(int n) { send_one(n); }\nvoid await(int n) { while (count() != n) {} }\n"
    )
    snippet = kit.Snippet.from_files(tmp_path / "driver.c", hardware=tmp_path / "card.c")

    def awaiting(total):
        def scenario(lib):
            threading.Thread(target=lib.drive, args=[1]).start()
            lib.drive(2)
            getattr(lib, "await")(total)

        return kit.explore(scenario, snippet)

    assert awaiting(3).verdict == "passed"
    stuck = awaiting(2)
    assert stuck.summary == "Livelock: main spins on count(), which never changes."
    assert "calls send_one(2)" in phrases(stuck)
    assert all(at.file != "card.c" for step in stuck.trace.steps for at in step.stack)


def test_a_race_that_main_can_outrun_is_not_said_to_be_in_every_schedule():
    source = """#include <pthread.h>
        int n; void *add(void *p) { n++; return p; }
        int main(void) { pthread_t t; pthread_create(&t, 0, add, 0); n++; %s }"""
    joined, unjoined = (
        kit.explore(None, kit.Snippet(source % tail)) for tail in ("pthread_join(t, 0);", "")
    )
    assert (joined.failing, unjoined.failing) == ("every", None)


def test_a_setting_changed_on_an_imported_module_reaches_the_search(tmp_path, monkeypatch):
    (tmp_path / "knobs.py").write_text("IS_SAFE = True\nLIMITS = {'n': 1}\nALIAS = LIMITS\n")
    monkeypatch.syspath_prepend(tmp_path)
    import knobs

    def scenario():
        assert knobs.IS_SAFE or knobs.ALIAS["n"] == 1

    knobs.IS_SAFE, knobs.LIMITS["n"] = False, 2
    assert kit.explore(scenario).verdict == "assertion"


def test_a_lock_factory_made_outside_the_scenario_makes_modelled_locks():
    locks = collections.defaultdict(threading.Lock)

    def scenario():
        with locks["a"], locks["a"]:
            pass

    assert kit.explore(scenario).verdict == "deadlock"


def test_either_thread_may_run_a_finalizer():
    def scenario():
        class Handle:
            def __del__(self):
                assert threading.current_thread() is not threading.main_thread()

        def drop():
            nonlocal second
            second = None

        _first = second = Handle()
        holder = types.SimpleNamespace(handle=_first)
        del _first
        thread = threading.Thread(target=drop)
        thread.start()
        holder.handle = None
        thread.join()

    assert kit.explore(scenario).verdict == "assertion"


def test_a_struct_copy_inside_a_macro_is_seen():
    source = """struct pair { long a, b; } shared; void use(struct pair p) {}
        #define USE_SHARED use(shared)
        #include <pthread.h>
        void *change(void *arg) { shared.b = 1; return arg; }
        int main(void) {
            pthread_t t;
            pthread_create(&t, 0, change, 0);
            USE_SHARED;
            pthread_join(t, 0);
        }"""
    assert kit.explore(None, kit.Snippet(source)).verdict == "data-race"


def test_assert_passed_fails_a_test_with_the_whole_report():
    kit.explore(lambda: None).assert_passed()
    for result in (kit.explore(lambda: 1 / 0), kit.explore(lambda: open("x"))):  # noqa: PTH123, SIM115
        with pytest.raises(AssertionError) as failure:
            result.assert_passed()
        assert str(failure.value) == repr(result)


def test_a_write_inside_an_item_of_a_shared_list_is_shown():
    def scenario():
        jobs = [{"done": False}]

        def finish():
            jobs[0]["done"] = True

        worker = threading.Thread(target=finish)
        worker.start()
        worker.join()
        assert jobs == [{"done": False}]

    assert "writes jobs[0] = {'done': True}" in " ".join(repr(kit.explore(scenario)).split())
