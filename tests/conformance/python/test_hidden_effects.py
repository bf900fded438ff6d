"""What built-ins and statements change, or keep from changing, besides the obvious."""

import textwrap

import pytest

PROGRAM = """\
import collections, csv, dataclasses, decimal, enum, functools, heapq, io, operator, sys, threading
class Box: n = 0
class Colour(enum.Enum): RED = 1
def task(): pass
g = task.n = Colour.RED.n = 0
items, groups, buffer, error = [1], collections.defaultdict(list), bytearray(1), ValueError()
class Slots:
    __slots__ = ("n",)
Slots.alias = Slots.n
class Lenient(property): pass
class Proxy:
    __getattr__ = staticmethod(functools.partial(getattr, Box))
class Wrapper:
    own, shown = 0, Lenient(operator.attrgetter("own"))
    def __iter__(self): return shared
@dataclasses.dataclass(unsafe_hash=True)
class Point: x: int
slots, wrapper, shared, points = Slots(), Wrapper(), iter([1, 2]), [Point(1), Point(1)]
slots.n, table = 0, dict(a=1)
rows, context = csv.reader(["abc"]), decimal.Context(prec=2)
def writer():
    global g
{}
thread = threading.Thread(target=writer)
thread.start()
{}
thread.join()
"""

# The write comes second in the first execution, so only a seen conflict brings it forward.
CONFLICTS = [
    ("io.BytesIO(b'a').readinto(buffer)", "assert not buffer[0]"),
    ("groups.__getitem__('k')", "assert not groups"),
    ("'{k}'.format_map(groups)", "assert not groups"),
    ("'%(k)s' % groups", "assert not groups"),
    ("operator.itemgetter('k')(groups)", "assert not groups"),
    ("list(map(heapq.heappop, [items]))", "assert items"),
    ("list(map(list.pop, [items]))", "assert items"),
    ("list(map(operator.methodcaller('pop'), [items]))", "assert items"),
    ("slots.n = 1", "assert not slots.alias"),
    ("wrapper.own = 1", "assert not wrapper.shown"),
    ("Box.n = 1", "assert not Proxy().n"),
    ("points[0].x = 2", "assert len({*points}) == 1"),
    ("points[0].x = 2", "assert len({each: 0 for each in points}) == 1"),
    ("next(shared, 0)", "for first, *_ in [wrapper]: assert first == 1"),
    ("table['a'] = 0", "for _, (_, value) in enumerate(table.items()): assert value"),
    ("Box.new = 1", "assert 'new' not in Box.__dict__"),
    ("Box.n = 1", "assert '{0.n}'.format(Box) == '0'"),
    ("task.n = 1", "assert not any(map(operator.attrgetter('n'), [task]))"),
    ("Colour.RED.n = 1", "assert '{0.n}'.format(Colour.RED) == '0'"),
    ("g = 1", "assert not operator.attrgetter('g')(sys.modules[__name__])"),
    ("sys.setswitchinterval(1)", "assert sys.getswitchinterval() < 1"),
    ("csv.field_size_limit(1)", "try: next(rows)\nexcept csv.Error: assert False"),
    ("decimal.Decimal(2).sqrt(context)", "assert not context.flags[decimal.Inexact]"),
    ("try: raise error from OSError()\nexcept ValueError: pass", "assert not error.__cause__"),
]


def program(write, read):
    return PROGRAM.format(textwrap.indent(write, "    "), read)


@pytest.mark.parametrize(("write", "read"), CONFLICTS)
def test_the_conflict_is_seen(verdict_of, write, read):
    assert verdict_of(program(write, read)).startswith("Assertion: main fails the check")


def test_no_read_fails_by_itself(verdict_of):
    reads = "\n".join(read for _, read in CONFLICTS)
    assert verdict_of(program("pass", reads)).startswith("Passed")


@pytest.mark.parametrize(
    ("made", "view", "resize"),
    [
        ("bytearray(8)", "memoryview(data)[:4]", "del data[:4]"),
        ("array.array('b', bytes(8))", "memoryview(data)", "data.append(1)"),
        ("io.BytesIO()", "data.getbuffer()", "data.write(b'more')"),
    ],
)
def test_a_view_keeps_its_buffer_from_resizing_just_while_it_lives(check_twins, made, view, resize):
    source = f"""
        import array, io, threading
        data, lock = {made}, threading.Lock()
        def peek():
            with lock:
                GAP
        thread = threading.Thread(target=peek)
        thread.start()
        with lock:
            {resize}
        thread.join()
    """
    check_twins(source, "assertion", f"bytes(view := {view})", f"bytes({view})")


def test_the_id_of_an_object_that_has_gone_may_come_again(check_twins):
    source = """
        import threading
        class Job: pass
        seen = {}
        def work():
            job = Job()
            assert id(job) not in seen
            seen[id(job)] = GAP
        for _ in range(2):
            thread = threading.Thread(target=work)
            thread.start()
            thread.join()
    """
    check_twins(source, "inconclusive", "True", "job")


def test_an_id_that_goes_with_its_object_does_no_harm(outcome_of):
    source = """
        class Account:
            def __init__(self): self.key = id(self)
        for _ in range(2):
            assert len(sorted(each.key for each in [Account(), Account()])) == 2
    """
    assert outcome_of(source).verdict == "passed"


@pytest.mark.parametrize(
    "change",
    ["builtins.abs = str", "work.__defaults__ = (None,)", "Box.__bool__ = lambda _: False"],
)
def test_what_is_read_with_no_hook_may_change_only_after_the_threads(check_twins, change):
    source = f"""
        import builtins, threading
        class Box: pass
        def work(n=-1): print(Box() and n and abs(n))
        thread = threading.Thread(target=work)
        thread.start()
        GAP
        {change}
    """
    check_twins(source, "inconclusive", "pass", "thread.join()")


def test_either_thread_can_be_the_one_that_shows_a_warning(outcome_of):
    source = """
        import threading, warnings
        shown = []
        warnings.showwarning = lambda *_: shown.append(threading.current_thread().name)
        def work(): warnings.warn("old")
        thread = threading.Thread(target=work, name="other")
        thread.start()
        work()
        thread.join()
        assert shown == ["MainThread"]
    """
    assert outcome_of(source).verdict == "assertion"


def test_a_thread_may_give_special_methods_to_a_class_that_it_has_just_made(outcome_of):
    source = """
        import dataclasses, enum, threading
        from unittest.mock import MagicMock
        shared = MagicMock()
        def work():
            @dataclasses.dataclass(order=True)
            class Point: x: int
            assert Point(1) < Point(2) and not len(MagicMock()) and not len(shared)
            assert enum.Enum("Colour", "RED").RED
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    """
    assert (result := outcome_of(source)).verdict == "passed", result.summary
