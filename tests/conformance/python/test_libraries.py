"""Bugs in the use of pools, queues, barriers, logging and random, each beside its fix."""

import textwrap

import pytest

PRELUDE = """\
import collections, functools, logging, queue, random, threading, time
from concurrent.futures import *
def together(*functions):
    threads = [threading.Thread(target=function) for function in functions]
    for thread in threads: thread.start()
    for thread in threads: thread.join()
"""

# Each is a program, the verdict with the first text in its gap, and a second text that passes.
TWINS = {
    "a pool waits for its own future": (
        """
        with ThreadPoolExecutor(GAP) as pool:
            outer = [pool.submit(lambda: pool.submit(int).result()) for _ in range(2)]
            wait(outer)
        """,
        ("deadlock", "2", "3"),
    ),
    "a cache is cleared just before it stores an old value": (
        """
        price, lock = [1], threading.Lock()
        @functools.cache
        def quote():
            with lock: return price[0]
        def change():
            with lock: price[0] = 2; quote.cache_clear()
        GAP
        assert quote() == 2
        """,
        ("assertion", "together(quote, change)", "together(quote); together(change)"),
    ),
    "tasks lose an update": (
        """
        count, lock = [0], threading.Lock()
        def add(n):
            with GAP: count[0] += n
        with ThreadPoolExecutor(2) as pool: list(pool.map(add, [1, 2, 3]))
        assert count == [6]
        """,
        ("assertion", "threading.Lock()", "lock"),
    ),
    "a callback runs after the result is out": (
        """
        pool, heard = ThreadPoolExecutor(), []
        future = pool.submit(int)
        future.add_done_callback(heard.append)
        GAP
        assert heard
        """,
        ("assertion", "future.result()", "pool.shutdown()"),
    ),
    "a cancel comes too late": (
        """
        ran = []
        with ThreadPoolExecutor(1) as pool: in_time = pool.submit(ran.append, 1).cancel()
        assert GAP
        """,
        ("assertion", "not ran", "in_time != bool(ran)"),
    ),
    "futures complete in any order": (
        """
        with ThreadPoolExecutor(1) as pool:
            futures = [pool.submit(int, n) for n in range(2)]
            assert [each.result() for each in GAP] == [0, 1]
        """,
        ("assertion", "as_completed(futures)", "futures"),
    ),
    "only the first has completed": (
        """
        with ThreadPoolExecutor() as pool:
            assert not wait([pool.submit(int), pool.submit(int)], return_when=GAP).not_done
        """,
        ("assertion", "FIRST_COMPLETED", "FIRST_EXCEPTION"),
    ),
    "a worker is used again": (
        """
        own = threading.local()
        def serve():
            assert not hasattr(own, "user")
            own.user = 1
            GAP
        with ThreadPoolExecutor(2) as pool: pool.submit(serve), pool.submit(serve)
        """,
        ("assertion", "pass", "del own.user"),
    ),
    "the exit joins a pool that nobody shut down": (
        """
        go = threading.Event()
        ThreadPoolExecutor().submit(go.wait)
        GAP
        """,
        ("deadlock", "pass", "go.set()"),
    ),
    "one consumer gets no sentinel": (
        """
        jobs = queue.Queue(1)
        def produce():
            for job in GAP: jobs.put(job)
        together(produce, *[lambda: list(iter(jobs.get, None))] * 2)
        """,
        ("deadlock", "(1, None)", "(1, None, None)"),
    ),
    "a task is done before its work": (
        """
        jobs, done = queue.Queue(), []
        def work():
            while True:
                job = jobs.get()
                GAP
        for job in range(2): threading.Thread(target=work, daemon=True).start(); jobs.put(job)
        jobs.join()
        assert len(done) == 2
        """,
        ("assertion", "jobs.task_done(); done.append(job)", "done.append(job); jobs.task_done()"),
    ),
    "a poller leaves an item behind": (
        """
        jobs, stop = queue.Queue(), threading.Event()
        def poll():
            while GAP:
                try: jobs.get(timeout=0.1)
                except queue.Empty: pass
        together(poll, lambda: (jobs.put(1), stop.set()))
        assert jobs.empty()
        """,
        ("assertion", "not stop.is_set()", "not (stop.is_set() and jobs.empty())"),
    ),
    "a queue fills between the check and the put": (
        """
        jobs = queue.Queue(GAP)
        together(*[lambda: jobs.full() or jobs.put_nowait(1)] * 2)
        """,
        ("assertion", "1", "2"),
    ),
    "a queue's own mutex is held": (
        """
        jobs = queue.Queue()
        with jobs.mutex: GAP
        """,
        ("deadlock", "jobs.qsize()", "jobs.queue.clear()"),
    ),
    "a round lacks its second barrier": (
        """
        barrier, cells = threading.Barrier(2), [0, 0]
        def step(me):
            for turn in (1, 2):
                cells[me] = turn
                barrier.wait()
                assert cells[1 - me] == turn
                GAP
        together(lambda: step(0), lambda: step(1))
        """,
        ("assertion", "pass", "barrier.wait()"),
    ),
    "a thread may have ended": (
        """
        threading.Thread(target=int).start()
        GAP
        assert threading.active_count() == 1
        """,
        ("assertion", "pass", "while len(threading.enumerate()) > 1: time.sleep(0.1)"),
    ),
    "a record is formatted under the handler's lock": (
        """
        lock = threading.Lock()
        class Account:
            def __repr__(self):
                with lock: return "account"
        def deposit():
            with lock: logging.warning("deposit")
        together(deposit, lambda: logging.warning("%s", GAP))
        """,
        ("deadlock", "Account()", "repr(Account())"),
    ),
    "a handler is added twice": (
        """
        log, lock = logging.getLogger("app"), threading.Lock()
        def set_up():
            with GAP:
                if not log.handlers: log.addHandler(logging.NullHandler())
        together(set_up, set_up)
        assert len(log.handlers) == 1
        """,
        ("assertion", "threading.Lock()", "lock"),
    ),
    "a cache calls its function twice": (
        """
        lock, got = threading.Lock(), []
        connect = functools.cache(lambda: object())
        def use():
            with GAP: got.append(connect())
        together(use, use)
        assert got[0] is got[1]
        """,
        ("assertion", "threading.Lock()", "lock"),
    ),
    "a default is made twice": (
        """
        lists = collections.defaultdict(GAP)
        together(*[lambda: lists["key"].append(1)] * 2)
        assert lists["key"] == [1, 1]
        """,
        ("assertion", "lambda: []", "list"),
    ),
    "a cached property is computed twice": (
        """
        class Client:
            @functools.cached_property
            def sent(self): return []
        client = Client()
        GAP
        together(*[lambda: client.sent.append(1)] * 2)
        assert client.sent == [1, 1]
        """,
        ("assertion", "pass", "client.sent"),
    ),
    "a finalizer takes the lock that its thread holds": (
        """
        lock = threading.GAP()
        class Entry:
            def __del__(self):
                with lock: pass
        entries = [Entry()]
        with lock: entries.clear()
        """,
        ("deadlock", "Lock", "RLock"),
    ),
    "a test case loses an update": (
        """
        import unittest
        class Counting(unittest.TestCase):
            def setUp(self): self.count, self.lock = 0, threading.Lock()
            def add(self):
                with GAP: self.count += 1
            @unittest.skip("not now")
            def test_nothing(self): self.fail()
            def test_two(self):
                together(self.add, self.add)
                with self.assertRaises(RuntimeError): self.lock.release()
                with self.subTest(): self.assertEqual(self.count, 2)
        unittest.main()
        """,
        ("assertion", "threading.Lock()", "self.lock"),
    ),
    "a date is not yet past": (
        """
        import argparse, os
        from datetime import datetime, timedelta
        parser = argparse.ArgumentParser()
        parser.add_argument("--pause", type=int, default=os.environ.get("PAUSE_UNSET", "GAP"))
        expiry = datetime.now() + timedelta(seconds=60)
        class Pacer: pause = time.sleep
        Pacer().pause(parser.parse_args().pause)
        print(time.strftime("%X"), time.ctime(), expiry.isoformat(), f"{expiry:%X}")
        assert datetime.now() >= expiry
        """,
        ("assertion", "1", "61"),
    ),
    "a print goes to another thread's stream": (
        """
        import io, sys
        lock = threading.Lock()
        def capture():
            with GAP: usual = sys.stdout; sys.stdout = kept = io.StringIO(); sys.stdout = usual
            assert not kept.getvalue()
        def greet():
            with lock: print("hello")
        together(greet, capture)
        """,
        ("assertion", "threading.Lock()", "lock"),
    ),
    "the environment is read too early": (
        """
        import os
        def use(): assert os.getenv(GAP) == "set"
        os.environ["EARLY"] = "set"
        together(lambda: os.environ.update(LATE="set"), use)
        """,
        ("assertion", "'LATE'", "'EARLY'"),
    ),
    "a dataclass draws on a shared counter": (
        """
        import dataclasses, itertools
        @dataclasses.dataclass
        class Job: number: int = dataclasses.field(default_factory=GAP.__next__)
        def first(): assert Job().number == 0
        together(first, Job)
        """,
        ("assertion", "itertools.count()", "itertools.repeat(0)"),
    ),
    "a draw is unlucky": (
        """
        draw = random.uniform(1, 2)
        assert not (draw > 1.998 and draw < GAP and random.choice("abc") == "c")
        """,
        ("assertion", "1.999", "1.5"),
    ),
    "threads share a seeded generator": (
        """
        random.seed(1)
        drawn = []
        together(GAP, lambda: drawn.append(random.random()))
        assert drawn == [random.Random(1).random()]
        """,
        ("assertion", "random.random", "random.Random(1).random"),
    ),
}


def program(text):
    return PRELUDE + textwrap.dedent(text)


@pytest.mark.parametrize("name", TWINS)
def test_the_bug_is_found_and_its_fix_passes(check_twins, name):
    text, twins = TWINS[name]
    check_twins(program(text), *twins)


@pytest.mark.parametrize(
    ("shared", "one", "other"),
    [
        ("dict(a=[1])", "copy.deepcopy(shared)", "shared.update(b=2)"),
        ("Record(dict(a=1))", "copy.deepcopy(shared)", "shared.items.update(b=2)"),
        ("Record(dict(a=1))", "dataclasses.asdict(shared)", "shared.items.update(b=2)"),
        ("dict(a=1)", "json.dump(shared, io.StringIO())", "shared.update(b=2)"),
        ("collections.deque([1, 2])", "statistics.mean(shared)", "shared.append(3)"),
        ("dict(a=1)", "max(shared, key=lambda key: 0)", "shared.update(b=2)"),
        ("[Record(5)]", "heapq.heappush(shared, Record(1))", None),
        ("[Record(2), Record(1)]", "shared.sort()", "shared[0]"),
        ("{Record(1): 1, Record(2): 2}", "set(shared.keys())", "shared[Record(3)] = 3"),
        ("[1, 2]", "random.choice(shared)", "shared.pop()"),
        ("collections.Counter(a=1)", "shared.update(a=1); once(shared['a'])", None),
        ("collections.UserDict()", "agree(shared.setdefault(0, Record(1)))", None),
        ("weakref.WeakValueDictionary()", "agree(shared.setdefault(0, Record(1)))", None),
    ],
)  # fmt: skip
def test_a_library_function_that_runs_python_can_be_interrupted(outcome_of, shared, one, other):
    source = f"""
    import copy, dataclasses, heapq, io, json, statistics, weakref
    @dataclasses.dataclass(order=True, frozen=True)
    class Record: items: object
    shared, lock, got = {shared}, threading.Lock(), []
    def once(value): got.append(value); assert len(got) < 2 or shared['a'] == 3
    def agree(value): got.append(value); assert got[0] is value
    def one():
        with GAP: {one}
    def other():
        with GAP: {other or one}
    together(one, other)
    """
    failing = outcome_of(program(source.replace("GAP", "threading.Lock()")))
    assert failing.verdict == "assertion", failing.summary
    passing = outcome_of(program(source.replace("GAP", "lock")))
    assert passing.verdict == "passed", passing.summary


@pytest.mark.parametrize(
    ("shared", "look", "change"),
    [
        ("io.StringIO()", "shared.write('a')", "with shared: pass"),
        (
            "itertools.count(); ids = collections.defaultdict(shared.__next__)",
            "assert next(shared) == 0",
            "ids['a']",
        ),
        (
            "decimal.Context(prec=2); one = decimal.Decimal(1)",
            "decimal.setcontext(shared); assert str(one / 3) == '0.33'",
            "shared.prec = 3",
        ),
    ],
)
def test_what_a_built_in_uses_beside_its_arguments_is_shared(outcome_of, shared, look, change):
    source = f"""
    import decimal, io, itertools
    shared = {shared}
    def look():
        {look}
    def change():
        {change}
    """
    failing = outcome_of(program(source + "together(look, change)"))
    assert failing.verdict == "assertion", failing.summary
    passing = outcome_of(program(source + "together(look); together(change)"))
    assert passing.verdict == "passed", passing.summary


@pytest.mark.parametrize(
    "source",
    [
        """
        from unittest import mock
        send, table = mock.Mock(), mock.MagicMock(spec=dict)
        together(lambda: send(table["key"]))
        send.assert_called_once_with(table["key"])
        """,
        """
        class Config:
            size = 1
            def __getattribute__(self, name): return super().__getattribute__(name)
        class Meta(type):
            def __getattribute__(cls, name): return super().__getattribute__(name)
        class Old(metaclass=Meta): size = 2
        together(lambda: Config().size + Old.size)
        """,
        """
        class Field:
            values = {}
            def __get__(self, owner, kind): return self.values[owner]
            def __set__(self, owner, value): self.values[owner] = value
        class Account: balance = Field()
        account = Account()
        account.balance = 1
        together(lambda: account.balance)
        """,
        """
        from datetime import datetime
        def parse(): assert datetime.strptime("2020-03", "%Y-%m").month == 3
        together(parse, parse, lambda: time.strptime("2020", "%Y"))
        """,
        """
        import logging.config
        handlers = {"all": {"class": "logging.StreamHandler"}}
        logging.config.dictConfig({"version": 1, "handlers": handlers})
        together(lambda: logging.error("late"))
        """,
        """
        import copy
        stop = threading.Event()
        assert not copy.copy(stop).is_set()
        """,
    ],
    ids=["mock", "__getattribute__", "descriptor", "strptime", "dictConfig", "copy"],
)
def test_everyday_code_passes(outcome_of, source):
    outcome = outcome_of(program(source))
    assert outcome.verdict == "passed", outcome.summary


@pytest.mark.parametrize(
    ("look", "change"),
    [
        ("assert len(list(Box())) != 2", "items.append(2); items.append(3)"),
        ("assert 2 not in Box()", "items.append(2); items.pop()"),
        ("assert sum(map(len, (fetch() for _ in 'a'))) == 1", "items.append(2); items.pop()"),
    ],
)
def test_a_built_in_uses_what_python_gives_back_to_it(outcome_of, look, change):
    source = f"""
    items, lock = [1], threading.Lock()
    def fetch():
        with lock: return GAP
    class Box:
        def __iter__(self):
            with lock: return iter(GAP)
    def look(): {look}
    def change():
        with lock: {change}
    together(look, change)
    """
    failing = outcome_of(program(source.replace("GAP", "items")))
    assert failing.verdict == "assertion", failing.summary
    passing = outcome_of(program(source.replace("GAP", "items[:]")))
    assert passing.verdict == "passed", passing.summary


def test_a_failure_under_a_text_runner_counts(outcome_of):
    source = """
    import unittest
    class Test(unittest.TestCase):
        def runTest(self): self.assertEqual(1, GAP)
    unittest.TextTestRunner().run(Test())
    """
    assert outcome_of(program(source.replace("GAP", "2"))).verdict == "assertion"
    assert outcome_of(program(source.replace("GAP", "1"))).verdict == "passed"


def test_a_report_names_the_check_that_failed_among_several_on_a_line(outcome_of):
    assert "“1 > 2”" in outcome_of("assert 1 < 2; assert 1 > 2; assert 2 > 3").summary


@pytest.mark.parametrize(
    "step", ["table[Key(1)] = 1", "keys.add(Key(1))", "table[1] = json.dumps(settings)"]
)
def test_what_is_one_step_costs_about_as_much_as_a_plain_store(outcome_of, step):
    source = """
    import dataclasses, json
    @dataclasses.dataclass(frozen=True)
    class Key: number: int
    table, keys, settings = {}, set(), {"sizes": [1]}
    def work(): GAP
    together(work, work, work)
    """
    plain = outcome_of(program(source.replace("GAP", "keys.add(1)")))
    outcome = outcome_of(program(source.replace("GAP", step)))
    assert outcome.verdict == "passed", outcome.summary
    assert outcome.executions <= 2 * plain.executions


def test_what_does_not_conflict_adds_no_executions(outcome_of):
    source = """
    logging.basicConfig(level=logging.INFO)
    squares = [0] * 4
    def square(n):
        time.sleep(random.randint(1, 100) / 1000)
        logging.info("squaring %d", n)
        squares[n] = n * n
    with ThreadPoolExecutor(4) as pool: list(pool.map(square, range(4)))
    assert squares == [0, 1, 4, 9]
    """
    outcome = outcome_of(program(source))
    assert (outcome.verdict, outcome.executions) == ("passed", 1)
