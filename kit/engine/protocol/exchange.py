"""Python's view of the memory shared with an execution. c/exchange.h explains each field."""

import zlib
from ctypes import Structure, c_char, c_uint8, c_uint64
from enum import IntEnum, IntFlag

MAX_THREADS = 256
MAX_MOVES = 20_000
MAX_SLEEPER_TOUCHES = 65_536
MAX_SITES = 65_536
PLACE_LINE_BITS = 24
KEY_GIL, KEY_LOADER, KEY_LIBRARY = 1, 2, 3
START_GATES = range(1 << 60 | 1024, 1 << 60 | 2048)


class Steering(IntEnum):
    EXACTLY, LOOSELY, SEGMENTS, RANDOMLY = range(4)


class Feature(IntFlag):
    CLOCK, GIL, UNLOAD, CROWDED_BARRIER, PATIENCE = 1, 2, 4, 8, 16
    LATE_TIMEOUTS = 1 << 16


class Sighting(IntFlag):
    CONDITION_WAIT, WEAK_ORDER, WEAK_EXCHANGE, SPIN = 1, 2, 4, 8
    TIMEOUT, SPURIOUS_WAKE, PROGRAM_END, UNJOINED_THREAD = 16, 32, 64, 128
    RANDOM, PROCESSOR_COUNT, LEAP = 1 << 12, 1 << 13, 1 << 14


class Ending(IntEnum):
    NONE, FINISHED, FAILED, REDUNDANT, NEEDS_FEATURE, MISFIT, GAVE_UP, REFUSED = range(8)


class Misfit(IntEnum):
    NO_SUCH_THREAD, CANNOT_RUN, STOP_NOT_REACHED, CHOICE, TOO_SHORT, TOO_LONG = range(6)


class Fault(IntEnum):
    NONE, DEADLOCK, LIVELOCK, ASSERTION, USE_AFTER_FREE, CRASH, MISUSE = range(7)


class MoveFlag(IntEnum):
    TOUCHES_ALL, IS_BARRIER, NEVER_RAN = 1, 2, 4


class Event(IntEnum):
    SPAWN, END, JOIN, EXIT, LOCK, UNLOCK, SHARE, UNSHARE, CLAIM, POST = range(10)
    FIND_BUSY, WAIT, WAKE, TIME_OUT, SIGNAL, SET, CLEAR, PASS, SLEEP, READ = range(10, 20)
    WRITE, ALLOCATE, FREE, FAIL, UNLOAD, FORK, ENTER, LEAVE, HARDWARE, TURN = range(20, 30)
    PREEMPT, CHOICE, AT_GATE, BLOCK, UNBLOCK, RACE, LOCAL, POINTER, STORAGE, MOVE = range(30, 40)
    STANDING, PYTHON = range(40, 42)


class ThreadState(IntEnum):
    LIVE, SPINNING, HALTED, ENDED = range(4)


class GateKind(IntEnum):
    LOCK, JOIN, CONDITION, EVENT, SPIN, SLEEP = range(6)


def _words(names: str) -> list[tuple[str, type[c_uint64]]]:
    return [(name, c_uint64) for name in names.split()]


class Plan(Structure):
    _fields_ = (
        *_words("seed depth expected_moves one_site_in"),
        *_words("steering features keeps_going keeps_journal allows_spurious_wake uses_python_api"),
        *_words("root_length prefix_length sleeper_count segment_count promoted_count line_count"),
        ("prefix", c_uint64 * (2 * MAX_MOVES)),
        ("sleepers", c_uint64 * (4 * MAX_SLEEPER_TOUCHES)),
        ("segments", c_uint64 * (5 * MAX_MOVES)),
        ("promoted", c_uint64 * MAX_SITES),
        ("lines", c_uint64 * (3 * MAX_SITES)),
    )


class Report(Structure):
    _fields_ = (
        *_words("ending detail sightings segment cursor choices_end fault fault_site fault_move"),
        *_words("preemptions process heartbeat thread_count fork_count library_base"),
        *_words("move_count move_words race_count journal_bytes output_bytes frame_count"),
        ("frames", c_uint64 * 48),
        ("thread_names", c_uint64 * MAX_THREADS),
        ("reason", c_char * 1024),
    )


class Exchange(Structure):
    _fields_ = (
        ("report", Report),
        ("races", c_uint64 * (3 * 1024)),
        ("output", c_uint8 * (1 << 14)),
        ("plan", Plan),
        ("moves", c_uint64 * (1 << 21)),
        ("journal", c_uint64 * (1 << 22)),
    )


def name_hash(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))


def place(function: str, line: int) -> int:
    return name_hash(function) << PLACE_LINE_BITS | line
