"""A worker imports modules afresh, and must still run what the caller would run."""

import builtins
import importlib
import math
import queue
import sys
import textwrap
import threading
import time
from itertools import count
from unittest import mock

import pytest

import kit
from kit.api.game import Game

SHOP = """
    import collections, contextlib, dataclasses, enum, functools, itertools, logging, os, queue
    import random, re, sys, threading, time, typing, weakref
    from concurrent.futures import ThreadPoolExecutor
    from pathlib import Path
    from random import randint
    from threading import Lock, get_ident
    from time import monotonic, sleep

    def one(): return 1
    def two(): return 2
    def default(n=1, *, m=1): return n * m
    alias = one
    first, second = lambda: 1, lambda: 2

    def logged(function):
        @functools.wraps(function)
        def wrapper(*args): return function(*args)
        return wrapper
    @logged
    def decorated(): return 1
    def rebound(): return 0
    rebound = logged(one)

    @functools.lru_cache
    def remembered(): return 1
    @contextlib.contextmanager
    def managed(): yield 1
    @functools.singledispatch
    def dispatched(value): return 1

    def counter():
        n = 1
        def read(): return n
        def bump():
            nonlocal n
            n += 1
        return read, bump
    read, bump = counter()

    LEVEL = 1
    def reader():
        return lambda: LEVEL
    def set_level(n):
        global LEVEL
        LEVEL = n

    class Base:
        def inherited(self): return 1
    class Till(Base):
        rate = 1
        def __init__(self, cash=1):
            self.cash, self.lock, self.opened, self.pid = cash, Lock(), monotonic(), os.getpid()
        def method(self): return 1
        @staticmethod
        def static(): return 1
        @classmethod
        def of_class(cls): return 1
        @property
        def shown(self): return 1
        @functools.cached_property
        def lazy(self): return 1
        def __len__(self): return 1
    class Slotted:
        __slots__ = ("n",)
        def __init__(self): self.n = 1
    @dataclasses.dataclass(frozen=True)
    class Key:
        n: int = 1
    class Colour(enum.IntEnum):
        RED = 1
        BLUE = 2
    class Worker(threading.Thread):
        def __init__(self):
            super().__init__()
            self.limit = 1
    class Trouble(Exception): pass
    class Shape(typing.Protocol):
        def area(self): ...
    Pair = collections.namedtuple("Pair", "a b")

    till, slotted, worker, colour, pair = Till(), Slotted(), Worker(), Colour.RED, Pair(1, one)
    tills, by_key, handlers = [Till()], {Key(): 1}, {"pay": one}
    groups, recent = collections.defaultdict(list), collections.deque([1], maxlen=2)
    bound, half = till.method, functools.partial(default, 1)
    jobs, ready, permits = queue.Queue(), threading.Event(), threading.BoundedSemaphore(2)
    gate, held, local = Lock(), Lock(), threading.local()
    held.acquire()
    changed, barrier = threading.Condition(gate), threading.Barrier(1)
    pool, log = ThreadPoolExecutor(), logging.getLogger("shop")
    dice, seeded = random.Random(), random.Random(1)
    serials, numbers, alive = itertools.count(1), (n for n in (1, 2)), weakref.WeakValueDictionary()
    MISSING, WORD, HERE, OUT, NAMES = object(), re.compile("a"), Path("a"), sys.stdout, {"a", "b"}
    MAIN, OWNER, TROUBLE, take = threading.current_thread(), get_ident(), Trouble("a"), gate.acquire
"""
_serials = count()


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports a text as a module of the user's."""
    monkeypatch.syspath_prepend(tmp_path)
    names = []

    def load(text):
        names.append(name := f"shop{next(_serials)}")
        (tmp_path / f"{name}.py").write_text(textwrap.dedent(text))
        importlib.invalidate_caches()
        return importlib.import_module(name)

    yield load
    for name in names:
        del sys.modules[name]


@pytest.fixture
def shop(load):
    return load(SHOP)


def holds(scenario):
    """Here, under the scheduler, and with none."""
    kit.explore(scenario).assert_passed()
    native = kit.run_native(scenario, runs=1)
    assert native.clean, native
    scenario()


def refusal(scenario):
    with pytest.raises(kit.KitError) as native:
        kit.run_native(scenario, runs=1)
    with pytest.raises(kit.KitError) as searched:
        kit.explore(scenario)
    assert str(native.value) == str(searched.value)
    return str(searched.value)


def test_a_game_gets_the_patches_too(shop):
    def scenario():
        assert shop.one() == shop.read()

    shop.one = shop.two
    game = Game(scenario)
    game.close()
    assert game.verdict == "assertion"


def test_a_module_that_was_only_used_is_not_refused(shop):
    shop.dispatched(1), shop.remembered(), shop.till.lazy, hash(shop.HERE), shop.dice.random()
    shop.log.debug("used"), isinstance(1, shop.Base), shop.pool.submit(int).result()

    def scenario():
        assert shop.decorated() == shop.rebound() == shop.dispatched(1) == shop.first() == 1
        assert shop.held.locked()
        assert 0 < shop.monotonic() - shop.till.opened < 700_000  # a thread may lose a week
        assert shop.MAIN is threading.current_thread()
        with shop.changed:
            assert shop.gate.locked()

    holds(scenario)
    shop.pool.shutdown()


def test_patched_functions_are_the_ones_that_run(shop, monkeypatch):
    original, calls = shop.one, []
    monkeypatch.setattr(shop, "one", lambda: calls.append(1) or 2)
    shop.first, shop.remembered, shop.handlers["pay"] = shop.second, shop.two, shop.two
    shop.default.__defaults__, shop.default.__kwdefaults__ = (2,), {"m": 3}
    shop.decorated.__wrapped__.__code__ = shop.two.__code__
    shop.managed = shop.contextlib.contextmanager(lambda: (yield 2))
    shop.dispatched.register(int, lambda value: 2)
    shop.added, shop.Lock = shop.logged(shop.two), threading.RLock
    del shop.rebound

    def scenario():
        assert (shop.one(), calls, shop.alias(), shop.alias is original) == (2, [1], 1, True)
        assert shop.first() == shop.remembered() == shop.handlers["pay"]() == shop.added() == 2
        assert (shop.default(), shop.half(), shop.decorated(), shop.dispatched(1)) == (6, 3, 2, 2)
        assert not hasattr(shop, "rebound")
        with shop.managed() as given, (lock := shop.Lock()), lock:
            assert given == 2

    holds(scenario)


def test_patched_classes_are_the_ones_that_run(shop, monkeypatch):
    class Fake(shop.Slotted):
        def __init__(self):
            self.n = 2

    till = shop.Till
    monkeypatch.setattr(till, "method", lambda self: 2)
    till.static, till.of_class = staticmethod(shop.two), classmethod(lambda cls: 2)
    till.shown, till.rate, till.inherited = property(lambda self: 2), 2, lambda self: 2
    till.__len__, shop.Slotted = lambda self: 2, Fake
    del till.lazy

    def scenario():
        new = till()
        assert new.method() == new.static() == new.of_class() == new.shown == new.rate == 2
        assert new.inherited() == len(new) == shop.Slotted().n == 2
        assert (shop.bound(), hasattr(new, "lazy")) == (1, False)

    holds(scenario)


def test_changed_objects_are_as_the_caller_has_them(shop):
    till, level = shop.till, shop.reader()
    till.cash = shop.slotted.n = shop.worker.limit = shop.local.n = 2
    shop.tills[:] = [shop.Till(2), till]
    shop.by_key[shop.Key(2)], shop.colour, shop.pair = 2, shop.Colour.BLUE, shop.Pair(2, till)
    shop.groups["a"].append(2), shop.recent.append(2), shop.bump(), next(shop.serials)
    shop.jobs.put(till), shop.ready.set(), shop.permits.acquire(), shop.held.release()
    shop.alive["till"], shop.WORD = till, shop.re.compile("b")
    shop.seeded.seed(2)
    drawn = shop.random.Random(2).random()

    def scenario():
        assert shop.till is till is shop.tills[1] is shop.pair.b is shop.alive["till"]
        assert till.cash == shop.slotted.n == shop.worker.limit == shop.tills[0].cash == 2
        assert shop.by_key[shop.Key(2)] == shop.groups["a"][0] == shop.recent[1] == 2
        assert shop.read() == next(shop.serials) == shop.local.n == 2
        assert (shop.colour, shop.WORD.pattern) == (shop.Colour.BLUE, "b")
        assert (shop.jobs.get_nowait(), shop.seeded.random()) == (till, drawn)
        assert (shop.ready.is_set(), shop.held.locked()) == (True, False)
        assert [shop.permits.acquire(False) for _ in "ab"] == [True, False]
        shop.set_level(2)
        assert level() == 2

    holds(scenario)


def test_a_race_in_a_patch_is_found_by_every_way_of_searching(load):
    tally = load("""
        import threading
        n, lock = 0, threading.Lock()
        def add():
            global n
            with lock: n += 1
        def scenario(lib):
            other = threading.Thread(target=add)
            other.start(); add(); other.join()
            assert n == 2
    """)
    snippet = kit.Snippet("x = 1", "empty.py")
    assert kit.explore(tally.scenario, snippet).verdict == "passed"

    def add():
        tally.n += 1

    tally.add = add
    found = kit.explore(tally.scenario, snippet)
    assert found.verdict == "assertion"
    assert kit.replay(tally.scenario, snippet, found.schedule).summary == found.summary
    assert kit.compare({"s": tally.scenario}, {"v": snippet})["v", "s"].verdict == "assertion"
    tally.add = lambda: 7
    measured = kit.measure(lambda lib: tally.add(), {"v": snippet}, unit="x", repeats=1)
    assert measured.samples == {"v": (7,)}


def test_a_module_that_the_scenario_imports_late_is_restored_too(load):
    inner = load("def f(): return 1")
    outer = load(f"from {inner.__name__} import f")
    driver = load(f"""
        def scenario():
            import {inner.__name__} as inner
            import {outer.__name__} as outer
            assert (inner.f(), outer.f()) == (2, 1)
    """)
    inner.f = lambda: 2
    holds(driver.scenario)


def test_a_restored_object_still_dies_when_it_is_dropped(load):
    module = load("""
        ended = []
        class Mortal:
            def __del__(self): ended.append(1)
        only = Mortal()
        def scenario():
            global only
            only = None
            assert ended == [1]
    """)
    holds(module.scenario)


def test_functions_that_share_a_variable_still_do():
    n = 0

    def bump():
        nonlocal n
        n += 1

    def scenario():
        bump()
        assert n == 1

    holds(scenario)


def test_a_queue_and_a_semaphore_from_outside_arrive_as_they_are():
    jobs, permits = queue.Queue(), threading.BoundedSemaphore(1)
    jobs.put(1), permits.acquire()

    def scenario():
        assert (jobs.get_nowait(), permits.acquire(False)) == (1, False)

    holds(scenario)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("one", lambda shop: setattr(shop, "one", mock.Mock())),
        ("one", lambda shop: setattr(shop, "one", mock.create_autospec(shop.one))),
        ("Till.method", lambda shop: setattr(shop.Till, "method", mock.MagicMock())),
        ("gate", lambda shop: shop.gate.acquire()),
        ("numbers", lambda shop: next(shop.numbers)),
    ],
)
def test_what_cannot_be_sent_is_refused_by_name(shop, name, change):
    change(shop)
    assert refusal(lambda: shop.one() + 1).startswith(f"{shop.__name__}.{name} ")


def test_a_file_that_was_edited_is_refused_until_it_is_reloaded(load, tmp_path):
    module = load("def scenario(): assert 1 > 2")
    (tmp_path / f"{module.__name__}.py").write_text("def scenario(): assert 1 < 20")
    assert f"{module.__name__}.scenario is not what its file" in refusal(module.scenario)
    holds(importlib.reload(module).scenario)


@pytest.mark.parametrize(
    ("holder", "name", "value", "called"),
    [
        (time, "sleep", lambda seconds: None, "time.sleep"),
        (time, "sleep", mock.Mock(), "time.sleep"),
        (time, "sleep", abs, "time.sleep"),
        (math, "pi", 3, "math.pi"),
        (threading, "Semaphore", threading.BoundedSemaphore, "threading.Semaphore"),
        (queue.Queue, "_put", lambda self, item: None, "queue.Queue._put"),
        (builtins, "divmod", lambda a, b: 0, "builtins.divmod"),
    ],
)
def test_a_patched_library_is_refused_by_name(monkeypatch, holder, name, value, called):
    def scenario():
        time.sleep(0), queue.Queue().put(divmod(math.pi, 1))

    with monkeypatch.context() as patch:
        patch.setattr(holder, name, value)
        assert refusal(scenario).startswith(f"{called} is patched")
    kit.explore(scenario).assert_passed()


def test_a_module_may_patch_a_library_when_it_is_imported(load, monkeypatch):
    monkeypatch.setattr(math, "gamma", math.gamma)
    module = load("""
        import math
        math.gamma = lambda x: 7
        def scenario(): assert math.gamma(1) == 7
    """)
    holds(module.scenario)


def test_the_command_line_is_the_callers(monkeypatch):
    def scenario():
        assert sys.argv == ["shop", "--fast"]

    monkeypatch.setattr(sys, "argv", ["shop", "--fast"])
    kit.explore(scenario).assert_passed()


def test_a_submodule_that_is_not_loaded_is_no_patch(monkeypatch):
    def scenario():
        return importlib.util if threading.active_count() > 9 else None

    monkeypatch.delattr(importlib, "util")
    kit.explore(scenario).assert_passed()


def scenario_with_asserts():
    assert [each for each in (1, 2) if each > 1] == [2]


def test_a_module_that_pytest_has_rewritten_is_not_refused():
    holds(scenario_with_asserts)
