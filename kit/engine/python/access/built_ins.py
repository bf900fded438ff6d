"""The registry of what is written in C. A call to it is one step, and anything else has no model.

Python code needs no entry here, whoever wrote it: it is rewritten, and so reports for itself.
"""

import ctypes
import gc
import operator
import sys
from collections import deque
from collections.abc import Callable
from datetime import date
from functools import cache, partial
from types import (
    BuiltinFunctionType,
    ClassMethodDescriptorType,
    FrameType,
    MethodDescriptorType,
    WrapperDescriptorType,
)
from typing import Any, Generic, NamedTuple, NoReturn

from kit.engine.c.scheduler import not_modelled, scheduler
from kit.engine.python.access import extensions
from kit.engine.python.loading import sources

type Function = Callable[..., Any]


class Effect(NamedTuple):
    """What a call does to its arguments, and to the containers that they lead to."""

    writes: bool
    looks_inside: bool  # at an instance's attributes, and not only through its methods
    is_vouched: bool = False  # then it also uses all that such modules hold


READS, READS_INSIDE = Effect(False, False), Effect(False, True)
WRITES, WRITES_INSIDE = Effect(True, False), Effect(True, True)
VOUCHED = Effect(True, True, True)

# By module or by name, and the longest match counts. None blocks, or hides any state but SETTINGS.
_NAMES = {
    READS: """
        builtins types typing _typing math cmath _statistics binascii unicodedata zlib re _sre
        _string _json _codecs datetime _datetime decimal _decimal _hashlib _blake2 _md5 _sha1 _sha2
        _sha3 _opcode _tokenize ast _ast _suggestions _stat weakref _weakref itertools _random
        _signal.default_int_handler
        _contextvars _bisect.bisect_left _bisect.bisect_right collections.deque
        collections.defaultdict collections.OrderedDict string.templatelib
        _io.StringIO _io.BytesIO _io._TextIOBase _io._BufferedIOBase _io._RawIOBase _io._IOBase
        time.struct_time time.mktime time.strptime
        _signal.default_int_handler _signal.valid_signals _signal.strsignal signal.struct_siginfo
        _thread._local _thread._ExceptHookArgs _thread.exit
        _thread.stack_size _thread.daemon_threads_allowed _thread._is_main_interpreter
        os.fspath os.putenv os.unsetenv os.strerror os._path_normpath
        os._path_splitroot_ex os.terminal_size os.waitstatus_to_exitcode os.WIFEXITED
        os.WEXITSTATUS os.WIFSIGNALED os.WTERMSIG os.WIFSTOPPED os.WIFCONTINUED
        os.getcwd os.getcwdb os.getuid os.geteuid os.getgid os.getegid os.uname os.uname_result
        pwd _socket.gethostname _locale.getencoding _locale.nl_langinfo _locale.localeconv
        _tracemalloc.is_tracing _tracemalloc._get_object_traceback sys.gettrace sys.getprofile
        sys.getdefaultencoding
        sys.getrecursionlimit sys.getsizeof sys.getswitchinterval sys.setswitchinterval sys.intern
        sys.audit sys.is_finalizing sys.getfilesystemencoding sys.get_int_max_str_digits
        sys._is_gil_enabled sys.flags sys.version_info sys.float_info sys.hash_info
    """,
    READS_INSIDE: """
        builtins.format builtins.format_map builtins.print builtins.vars _pickle.dumps
        _pickle.loads
        operator.attrgetter operator.itemgetter
    """,
    WRITES: """
        array _bisect collections _collections functools _functools _heapq _struct _csv _bz2 _lzma
        _weakref._remove_dead_weakref
    """,
    WRITES_INSIDE: "operator _operator ctypes _ctypes kit.program",
    None: """
        builtins.eval builtins.exec builtins.input builtins.breakpoint
        ctypes.CDLL ctypes.PyDLL ctypes.LibraryLoader ctypes.wstring_at _ctypes.dlopen
    """,
}
_EFFECTS = {name: effect for effect, names in _NAMES.items() for name in names.split()}

WEAK_MODULES = ("weakref", "_weakref")
PER_THREAD_MODULES = ("_contextvars", "decimal", "_decimal")
"""Their state belongs to the thread that calls them."""

NEVER_CHANGE = frozenset(
    """
    tuple frozenset int float str bytes Pattern Match Struct Decimal date datetime time timedelta
    timezone ReferenceType attrgetter itemgetter ContextVar mappingproxy code
    Scanner Encoder
    """.split()  # noqa: SIM905
)
"""Types whose methods leave the object itself as it is."""

CONTAINERS = (list, dict, set, deque, bytearray)
READING_METHODS = frozenset(
    """
    copy count decode difference endswith find get getvalue hex index intersection isdisjoint
    issubset issuperset items keys startswith symmetric_difference union values
    __contains__ __len__ __iter__ __getitem__ __eq__ __repr__ __reduce__ __reduce_ex__ __getstate__
    __getattribute__
    """.split()  # noqa: SIM905
)
FILLING_METHODS = frozenset({"readinto", "readinto1"})
"""They write to their argument, though the rest of their class does not."""

SETTINGS = frozenset(
    """
    sys.getswitchinterval sys.setswitchinterval _thread.stack_size _csv.field_size_limit
    _csv.register_dialect _csv.unregister_dialect _csv.get_dialect _csv.list_dialects
    """.split()  # noqa: SIM905
)
"""These get or set something that the whole process shares."""

_CHANGE_AN_ARGUMENT = frozenset(
    """
    setattr delattr setitem delitem iadd iconcat ior iand isub ixor imul heappush heappop heapify
    heapreplace heappushpop insort_left insort_right pack_into
    """.split()  # noqa: SIM905
)

order_of, members_of = vars(type)["__mro__"].__get__, vars(type)["__dict__"].__get__

models: dict[int, Callable[[int, Any], Function]] = {}
"""For a function that needs more than an effect, by its id: gives what to call at a site."""

method_models: dict[tuple[type, str], Callable[[int, Any], Function]] = {}
"""Likewise for a method, by its class and its name."""


def run_as_they_are(*functions: object) -> None:
    """For those that share nothing, or must find their caller just above them."""
    models.update(dict.fromkeys(map(id, functions), lambda site, function: function))


def replace(function: object, stand_in: Function) -> None:
    models[id(function)] = lambda site, function: stand_in


def model_of[F: Function](function: object) -> Callable[[F], F]:
    """Decorates a model that takes the site, and then the function's own arguments."""

    def register(model: F) -> F:
        models[id(function)] = lambda site, function: partial(model, site)
        return model

    return register


def qualified(module: str, name: str) -> str:
    return f"{'os' if module == 'posix' else module}.{name}"


@cache
def effect_of(module: str, name: str) -> Effect | None:
    whole = qualified(module, name)
    while whole and whole not in _EFFECTS:
        whole = whole.rpartition(".")[0]
    return _EFFECTS.get(whole) or (VOUCHED if extensions.is_vouched(module) else None)


def looks_up_keys(function: Any, receiver: Any) -> bool:
    """In its object or an argument, which gains the key if it is a defaultdict."""
    name = getattr(function, "__name__", "")
    if type(receiver) is str:
        return name in ("format_map", "translate") or (name == "format" and "[" in receiver)
    return name == "__getitem__" or type(function) is operator.itemgetter


def changes_its_argument(function: Any) -> bool:
    """As `list.pop` or `heappop` does, to whatever `map` and the like apply it to."""
    kind = type(function)
    if kind is BuiltinFunctionType:
        return function.__name__ in _CHANGE_AN_ARGUMENT
    if kind is operator.methodcaller:
        names = {each for each in gc.get_referents(function) if type(each) is str}
        return any(hasattr(owner, name) for name in names - READING_METHODS for owner in CONTAINERS)
    return (
        kind in (MethodDescriptorType, WrapperDescriptorType)
        and issubclass(function.__objclass__, CONTAINERS)
        and function.__name__ not in READING_METHODS
    )


def member_of(kind: type, name: str) -> Any:
    """As the class stores it, or None. `getattr` would run a descriptor's `__get__`."""
    return scheduler.member_of(kind, name)


@cache
def native_bases(kind: type) -> tuple[type, ...]:
    """The classes behind this one that have methods written in C."""
    return tuple(b for b in kind.__mro__ if b not in (object, Generic) and _has_c_method(b))


def _has_c_method(kind: type) -> bool:
    slots = (WrapperDescriptorType, MethodDescriptorType, ClassMethodDescriptorType)
    return any(
        (type(member) in slots and member.__objclass__ is kind)
        or (type(member) is BuiltinFunctionType and member.__self__ is kind)
        for member in vars(kind).values()
    )


@cache
def unknown_base(kind: Any) -> str | None:
    """The name of a class behind this one that has no model."""
    if issubclass(kind, ctypes.CDLL | ctypes.LibraryLoader):
        return "ctypes.CDLL"
    for base in () if issubclass(kind, BaseException) else native_bases(kind):
        if not effect_of(module := extensions.module_of(base), base.__qualname__):
            return qualified(module, base.__qualname__)
    return None


@cache
def is_vouched(kind: type) -> bool:
    bases = native_bases(kind) if extensions.vouched else ()
    return any(effect_of(extensions.module_of(b), b.__qualname__) is VOUCHED for b in bases)


def gives_todays_date(function: Any) -> bool:
    kind: Any = (
        getattr(function, "__self__", None) if type(function) is BuiltinFunctionType else None
    )
    is_date = issubclass(type(kind), type) and issubclass(kind, date)
    return is_date and function.__name__ in ("now", "utcnow", "today")


def refuse_beside_threads(site: int, name: str) -> None:
    """For the user's look at what `class` and `import` statements change with no hook."""
    if scheduler.is_watching and site in sources.labels and scheduler.thread_count() > 1:
        refuse(f"{name} while threads run")


def refuse(name: str) -> NoReturn:
    """Also names the library's function that the user called, if that is what led here."""
    frame: FrameType | None = sys._getframe(1)
    called = ""
    while frame and frame.f_code.co_filename not in sources.shown:
        if frame.f_code.co_filename in sources.rewritten:
            function = frame.f_code.co_qualname.removesuffix(".__init__")
            called = f"{frame.f_globals.get('__name__')}.{function}, and through it "
        frame = frame.f_back
    not_modelled(called + name, extensions.next_step(name.partition(" ")[0]))
