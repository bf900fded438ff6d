"""Which of a snippet's calls could block, or share state, unseen by the scheduler."""

from collections.abc import Set

# Functions that neither block nor share state between threads, so they need no model.
_MATHS = """
    acos asin atan atan2 cbrt ceil copysign cos cosh exp exp2 fabs floor fmax fmin fmod hypot ldexp
    llround log log10 log2 lround pow round sin sinh sqrt tan tanh trunc
"""
_HARMLESS = """
    abs labs llabs tolower toupper isalnum isalpha isdigit isspace islower isupper strerror
    __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __errno_location __tls_get_addr
    stdout stderr fflush fputc putc putchar perror getpid
    pthread_equal pthread_atfork __register_atfork
    pthread_attr_init pthread_attr_destroy pthread_attr_setdetachstate pthread_attr_getdetachstate
    pthread_attr_setstacksize pthread_attr_setscope
    pthread_mutexattr_init pthread_mutexattr_destroy pthread_mutexattr_settype
    pthread_mutexattr_gettype pthread_condattr_init pthread_condattr_destroy
    pthread_condattr_setclock
"""
_NEEDS_NO_MODEL = frozenset(
    [*_HARMLESS.split(), *(name + suffix for name in _MATHS.split() for suffix in ("", "f", "l"))]
)
PYTHON_API = ("Py", "_Py", "__wrap_Py")
_PYTHON_THREADING = ("PyThread_", "PyMutex_", "PyEval_Acquire", "PyEval_Release", "PyRun_")


def unmodelled_among(names: Set[str]) -> list[str]:
    """`names` are functions and variables that the runtime does not provide."""
    return sorted(
        name
        for name in names - _NEEDS_NO_MODEL
        if not name.startswith(PYTHON_API) or name.startswith(_PYTHON_THREADING)
    )
