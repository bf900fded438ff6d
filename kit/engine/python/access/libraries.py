"""What is known about code that is not rewritten. Anything unlisted is not modelled."""

import ctypes
from collections.abc import Callable
from datetime import date
from functools import cache
from types import BuiltinFunctionType, MethodType, ModuleType
from typing import Any

from kit.program import users_code

# These neither block nor keep state of their own that threads could share.
_READ_ARGUMENTS = """
    builtins abc _abc annotationlib base64 binascii cmath copy enum fractions hashlib _hashlib json
    _json keyword logging math numbers pprint re _sre statistics string textwrap traceback typing
    _typing unicodedata warnings _warnings copyreg datetime
"""
_MAY_WRITE_ARGUMENTS = """
    array bisect _bisect collections _collections contextlib ctypes _ctypes dataclasses decimal
    functools _functools heapq _heapq itertools operator _operator struct _struct types
    weakref _weakref _weakrefset contextvars _contextvars graphlib random _random argparse
"""
READ_ARGUMENTS = frozenset(_READ_ARGUMENTS.split())
KNOWN = READ_ARGUMENTS | frozenset(_MAY_WRITE_ARGUMENTS.split())

UNMODELLED_FUNCTIONS: tuple[object, ...] = (
    *(eval, exec, input, breakpoint, __import__),
    *(ctypes.CDLL, ctypes.PyDLL, ctypes.wstring_at),
)


# Exceptions to what a module's name says, either way.
_HARMLESS = """
    concurrent.futures._base.Executor concurrent.futures._base.DoneAndNotDoneFutures
    _thread._local _thread._ExceptHookArgs _thread.exit _thread.stack_size
    _io.StringIO _io.BytesIO _io._TextIOBase _io._BufferedIOBase _io._IOBase
    unittest.case.TestCase unittest.case.SkipTest unittest.case.skip unittest.case.skipIf
    unittest.case.skipUnless unittest.case.expectedFailure unittest.case.decorator unittest.case._id
    unittest.case._AssertRaisesContext unittest.case._AssertRaisesBaseContext
    unittest.case._BaseTestCaseContext time.struct_time time.mktime os.encode os.decode
    os._Environ os.cpu_count os.getenv os.waitstatus_to_exitcode
    os.WIFEXITED os.WEXITSTATUS os.WIFSIGNALED
    posixpath.join posixpath.basename posixpath.dirname genericpath._splitext posixpath.splitext
    sys.getrecursionlimit sys.getsizeof sys.getswitchinterval sys.setswitchinterval sys.intern
    sys._is_gil_enabled gc.isenabled
    logging.handlers.QueueHandler logging.handlers.QueueListener logging.handlers.MemoryHandler
    logging.handlers.BufferingHandler
"""
_HARMLESS_NAMES = frozenset(_HARMLESS.split())
_UNKNOWN_PARTS = (
    "logging.handlers.",
    "logging.config.",
    "random.SystemRandom",
    "argparse.FileType",
    # These change what belongs to the whole process, where no hook sees it.
    *("contextlib.redirect_std", "contextlib.chdir", "warnings.catch_warnings"),
)

surveys: dict[str, Callable[[Any, Any], Any]] = {}
"""By module: given a function and its receiver, makes a `Survey` of the module's own state."""


def gives_todays_date(function: Any) -> bool:
    kind = getattr(function, "__self__", None) if type(function) is BuiltinFunctionType else None
    is_date = isinstance(kind, type) and issubclass(kind, date)
    return is_date and function.__name__ in ("now", "utcnow", "today")


def qualified(module: str, name: str) -> str:
    return f"{'os' if module == 'posix' else module}.{name}"


def is_known(module: str, name: str) -> bool:
    if (whole := qualified(module, name)) in _HARMLESS_NAMES:
        return True
    return not whole.startswith(_UNKNOWN_PARTS) and (
        module.partition(".")[0] in KNOWN
        or module == "queue"
        or module.startswith(("kit.engine.python.", "kit.program."))
        or users_code.is_users_module(module)
    )


@cache
def unknown_base(kind: type) -> str | None:
    """The name of a class behind this one whose behaviour the model does not cover."""
    if issubclass(kind, BaseException):
        return None
    for base in kind.__mro__:
        if not is_known(base.__module__, base.__qualname__):
            return qualified(base.__module__, base.__qualname__)
    return None


def like_built_in(stand_in: Callable[..., object]) -> Callable[..., object]:
    """Like a built-in, and unlike a function, a method takes no `self` when kept in a class."""
    return MethodType(_call, stand_in)


def _call(function: Callable[..., object], /, *args: object) -> object:
    return function(*args)


def copy_of(module: ModuleType, **changes: object) -> ModuleType:
    """The interpreter's own use of the real module goes on working."""
    copy = ModuleType(module.__name__)
    vars(copy).update(vars(module), **changes)
    return copy
