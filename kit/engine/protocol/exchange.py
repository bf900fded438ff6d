"""The memory that an execution shares with the search: a plan goes in, a report comes out.

It is shared so that the report survives a crash. This file is the only description of it:
c_sources.py writes the C header exchange.h from the constants and classes here.

A site is a code address, as an offset into the snippet, or a number with `PYTHON_SITE` set.
A place is a hash of a function's name above a line number. Place 0 is a thread's end.
"""

import zlib
from ctypes import Array, Structure, c_char, c_uint8, c_uint64
from enum import IntEnum, IntFlag, auto
from typing import NamedTuple

from kit.trace.descriptors import Endpoint, Syscall
from kit.trace.memory import Memory, Operation
from kit.trace.steps import Action, Flaw, Manner

FROM_THE_TRACE = (
    Action,
    Syscall,
    Endpoint,
    Flaw,
    Manner,
    Memory,
    Operation,
)  # C gets these enums too

MAX_THREADS = 256
MAX_MOVES = 20_000
MAX_SLEEPER_TOUCHES = 65_536
MAX_SITES = 65_536
MAX_RACES = 16_384
MAX_MENDS = 64
SEARCHED_SLOTS, RIVALRY_SLOTS = 1 << 20, 1 << 16
MAX_FRAMES = 48
MAX_LENGTHS = 32
MOVE_WORDS = 1 << 21
JOURNAL_BYTES = 1 << 25
OUTPUT_BYTES = 1 << 14
RED_ZONE = 64  # the bytes on each side of a heap block that count as near it

PYTHON_SITE = 1 << 40
PLACE_LINE_BITS = 24
PLACE_WITHIN = 1 << 23  # added to a place, for what happens there that the line does not show

# A gate's key is an address, or one of these. The last two have a thread's number added.
KEY_GIL, KEY_LOADER, KEY_LIBRARY = 1, 2, 3
KEY_ANY_SIGNAL, KEY_ALARM_TIME = 48, 49
KEY_TIME_ZONE, KEY_RAND, KEY_EXIT_LIST = 64, 65, 66  # locks inside the C library
KEY_RAND48, KEY_STRTOK, KEY_GETOPT, KEY_STREAM = 128, 136, 144, 152  # and state that has none
KEY_START, KEY_END = 1024, 2048
KEY_FILES, KEY_NUMBERS, KEY_ADDRESSES, KEY_NAMES, KEY_CUT = range(1 << 41, 6 << 41, 1 << 41)
KEY_ANY_CHILD = 6 << 41  # plus the number of those that have ended
CHILD_NAME = zlib.crc32(b"child")  # of the thread that stands for a forked process
GATE_CELL = 1 << 60  # with its key added, the cell by which a move names a gate

# In the place of a deadline or a timeout, both of which are nanoseconds on the virtual clock.
NO_DEADLINE, DO_NOT_WAIT = -1, -2

# What the fork server is sent for each execution.
REQUEST_FORK, REQUEST_REWIND = b"f", b"r"
REQUEST_LOAD = b"l"  # or this, to have it grant the `wish`
WISH_BYTES = 1 << 16


class Steering(IntEnum):
    EXACTLY = 0  # by the prefix, which must fit
    LOOSELY = auto()  # by the prefix, skipping what does not fit
    SEGMENTS = auto()  # by source lines, as a schedule string names them
    RANDOMLY = auto()  # by priorities that the seed gives


class Feature(IntFlag):
    """Parts of the model that cost executions, so each is off until a program uses it."""

    CLOCK = auto()
    GIL = auto()
    UNLOAD = auto()
    CROWDED_BARRIER = auto()  # more threads use a barrier than it waits for
    PATIENCE = auto()  # a loop does depend on the time, so the clock never leaps
    DELAYS = auto()  # the program could tell that a thread was held up
    IDENTITIES = auto()  # it looks at a thread's id, which may be that of an ended thread
    LIBC_LOCKS = auto()  # a fork can copy one while another thread holds it
    STRICT = auto()  # give up at a doubt, to say where it arose
    REUSE = auto()  # malloc gives freed addresses again
    PUNCTUALITY = auto()  # with late timeouts, sleeps are late too: see timeouts.c
    SIGNALS = 1 << 11  # one is sent, so a thread can be interrupted: see c/signals
    STATES = 1 << 12  # a state that has been searched ends an execution: see fingerprint.c
    LATE_TIMEOUTS = 1 << 13  # chosen by the user. Bits 32 and up belong to it: see timeouts.c
    # These decide how Python is loaded, so each needs a new fork server, and a schedule names them.
    FINALIZERS = auto()  # it matters when an object goes
    CYCLES = auto()  # and such an object is left to the cycle collector
    MAIN_END = auto()  # the main thread has more to do after its own code
    WORKERS = auto()  # a pool's tasks can tell its workers apart
    SHORT_POOL = auto()  # it might matter that a pool can start a worker too few
    IDLE_COUNT = auto()  # it does, so the pool counts its idle workers as CPython's does
    HASHES = auto()  # those of strings and objects vary, and so does the order of a set
    HANDLERS = auto()  # a signal has a handler in Python to run
    # With each of these a shortcut gives way to the library's own source.
    THREAD = auto()
    CONDITION = auto()
    EVENT = auto()
    SEMAPHORE = auto()
    BARRIER = auto()
    QUEUE = auto()
    FUTURES = auto()
    POOL = auto()  # FUTURES brings this with it
    LOGGING = auto()
    ELISION = auto()  # Python's locks are left out: see c/cpython/elision.c


PYTHON_FEATURES = Feature(2 * Feature.LOGGING - Feature.FINALIZERS)


class Sighting(IntFlag):
    CONDITION_WAIT = auto()  # or a weak compare-exchange: either may fail spuriously
    WEAK_ORDER = auto()
    OLD_STORE = auto()  # an access could be stale, which is tried after all else
    WEAK_EXCHANGE = auto()
    SPIN = auto()
    TIMEOUT = auto()
    SPURIOUS_WAKE = auto()
    PROGRAM_END = auto()
    UNJOINED_THREAD = auto()  # the program may end before some thread does
    RANDOM = auto()
    PROCESSOR_COUNT = auto()
    SHORT_POOL = auto()  # a pool left a worker out, which the real one may not be able to
    OVERRUN = auto()  # with late timeouts, the sleeps outlast one of them
    OLD_ADDRESS = auto()  # the program could tell if malloc gave a freed address again
    CHANCE = auto()  # something may go another way, which is tried along with spurious wake-ups
    DELAY = auto()
    HASHES = auto()
    TOKEN = auto()  # random bytes from the system
    DOUBT = auto()  # a failure would be real, but a pass would not
    EVENT_LOOP = auto()
    WAKE_MATTERS = auto()  # a spurious one might: see memory/states/rechecks.c
    IRREDUCIBLE = auto()  # neither the matching of states nor elision would be right
    PLAIN_LOCK = auto()  # of Python's
    CUT = auto()  # a read or a write could be cut short
    MANY_HASHES = auto()  # more of them matter than the order of one set of two


class Ending(IntEnum):
    NONE = 0
    FINISHED = auto()
    FAILED = auto()
    REDUNDANT = auto()  # another execution covers whatever could follow
    NEEDS_FEATURE = auto()  # detail: the feature
    NEEDS_LIBRARY = auto()  # the exchange's `wish` says what to import or rewrite
    MISFIT = auto()  # detail: a Misfit
    GAVE_UP = auto()  # `reason` says why; detail: whether it was in Python
    REFUSED = auto()  # `reason` says what is wrong with the input


class Misfit(IntEnum):
    """Why a schedule cannot be followed."""

    NO_SUCH_THREAD, CANNOT_RUN, STOP_NOT_REACHED, CHOICE, TOO_SHORT, TOO_LONG, MEMORY = range(7)


class Fault(IntEnum):
    NONE, DEADLOCK, LIVELOCK, ASSERTION, USE_AFTER_FREE, CRASH, MISUSE = range(7)


class ThreadState(IntEnum):
    LIVE, SPINNING, HALTED, ENDED = range(4)


class GateKind(IntEnum):
    LOCK, JOIN, CONDITION, EVENT, SPIN, SLEEP = range(6)
    READ, WRITE, ACCEPT, CONNECT, POLL = range(16, 21)  # at a descriptor


class Origin(IntEnum):
    """Of a signal."""

    THREAD, TIMER, OUTSIDE = range(3)


class MoveFlag(IntEnum):  # the operators of an IntFlag are too slow for every move
    TOUCHES_ALL = 1
    IS_BARRIER = 2  # it follows all earlier moves at once, and no later one overtakes it
    NEVER_RAN = 4
    VARIES = 8  # what it touches depends on what it reads


class Event(IntEnum):
    """The data of an event on a lock or the like is a remark, such as "2 of 3"."""

    SPAWN = 0  # address: the new thread; value: its entry site; data: its name
    END = auto()  # value: the Manner in which it vanished, or 0
    JOIN = auto()  # address: the thread
    EXIT = auto()  # value: the status
    LOCK = auto()  # value: how many other times the thread holds it
    UNLOCK = auto()
    SHARE = auto()  # locks it for reading; value: as for LOCK
    UNSHARE = auto()
    CLAIM = auto()  # a writer keeps new readers out; value: 0 when it no longer does
    POST = auto()
    FIND_BUSY = auto()
    WAIT = auto()
    WAKE = auto()  # value: 1 if spurious
    TIME_OUT = auto()  # value: a GateKind
    SIGNAL = auto()  # data: a byte for each thread woken
    SET = auto()
    CLEAR = auto()
    PASS = auto()
    SLEEP = auto()  # value: nanoseconds
    DELAY = auto()  # likewise
    READ = auto()  # value: the size; data: the bytes, if they are few
    WRITE = auto()
    MISS = auto()  # the next access is stale; value: whether x86 can do so; data: two StoreRows
    ALLOCATE = auto()  # value: the size
    FREE = auto()
    FAIL = auto()  # value: a Fault; data: words to show, such as "aborts"
    FAIL_CHECK = auto()  # likewise; data: the condition of an `assert`
    BREACH = auto()  # likewise, at the address; data: a byte each for an Action and a Flaw
    UNLOAD = auto()
    FORK = auto()  # value: 0 on entering the child, 1 back in the parent
    COURIER = auto()  # address: the thread of the next SPAWN; value: a signal; data: its Origin
    SEND = auto()  # value: a signal; data: a byte for the thread, unless it is for the process
    ARRIVE = auto()  # likewise, with the thread that is to take it, if there is one
    ACCEPT = auto()  # value: the signal that a thread has waited for
    HANDLE = auto()  # value: the signal whose handler begins
    RESUME = auto()  # likewise, at its end; data: the exception that it raised, if any
    ENTER = auto()  # a function that the snippet did not call itself
    LEAVE = auto()  # a thread returns from the function that it was started on
    HARDWARE = auto()  # value: the site; data: the call's frame, with its pointer `address` in
    DESCRIPTOR = auto()  # see narrate/descriptors.py
    TURN = auto()  # the thread gets the baton, or times out while it has it
    PREEMPT = auto()  # address: the place; value: the visit
    CHOICE = auto()
    CHANCE = auto()
    AT_GATE = auto()  # value: a GateKind, for a thread that loses the baton at a gate
    BLOCK = auto()  # at the gate that it last stood at
    UNBLOCK = auto()
    RACE = auto()  # value: the journal offset of the other access
    NULL = auto()  # the failure that comes next is that of following a null pointer
    LOCAL = auto()  # address is `value` bytes from the frame pointer at site `data`
    POINTER = auto()  # likewise, for a local variable that holds `address`
    STORAGE = auto()  # the thread's thread-local variables; value: their size
    DEPART = auto()  # a life ends; value: an object's size; data: the Flaw of a later use
    NAME = auto()  # data: that of an array which the debug information cannot place
    BLAME = auto()  # for the next BREACH. address: its DEPART's offset, or 0; the rest as for LOCAL
    MARK = auto()  # a lock or the like is initialised or destroyed; value: that Action
    HISTORY = auto()  # of an atomic variable; value: its size; data: StoreRows, the newest first
    MOVE = auto()  # only within the root
    STANDING = auto()  # of each thread after the root; address: whether it can run; value: state
    PROXY = auto()  # address: the thread that goes on for the child which was just forked
    WATCH = auto()  # data: the descriptors that a poll or an epoll waits for
    PYTHON = auto()  # data: a note from the Python side


# Each field of a named tuple is one 64-bit word.
class Choice(NamedTuple):
    thread: int
    choice: int = 0


class SleeperTouch(NamedTuple):
    thread: int
    cell: int  # 0 stands for everything
    mask: int
    writes: int


class Segment(NamedTuple):
    """Run the `ordinal`th thread of this name up to its `visits`th point at `place`."""

    name: int
    ordinal: int
    place: int
    visits: int  # or 0, to run it until it cannot go on
    choices: int  # how many of the prefix's next entries are its choices
    chances: int  # and how many of the plan's next chances


class CodeLine(NamedTuple):
    start: int
    place: int
    is_device: int


class CodeSpan(NamedTuple):
    start: int
    end: int


class VariableRow(NamedTuple):
    offset: int  # from the frame pointer, the library's base or the thread's storage
    size: int
    gap_before: int  # the bytes beside it that nothing may use
    gap_after: int
    scope: int = 0  # its block's number within the function, or 0 for the function's body
    is_parameter: int = 0


class FunctionRow(NamedTuple):
    start: int
    first: int  # its locals, among the variables
    local_count: int
    object_count: int  # those that follow them: the slots that point to objects passed by value
    gap_bytes: int
    variable_bytes: int
    may_return_pointer: int
    is_from_bottom: int
    has_unplaced: int = 0
    is_constructor: int = 0
    is_destructor: int = 0
    owner: int = 0  # a hash of its class's name
    this_offset: int = 0  # from the frame pointer
    members_offset: int = 0  # from `this`
    members_size: int = 0
    library_end: int = 0  # only for a destructor of the C++ library: where its code ends


class Race(NamedTuple):
    earlier: int
    later: int
    is_data_race: int  # both are C's own accesses


class StoreRow(NamedTuple):
    write: int  # its offset in the journal, or 0 for a value that no atomic operation stored
    low: int  # the first 16 bytes of the value
    high: int
    oldest_for: int  # a bit for each thread that may read this store, but none before it


class Mend(NamedTuple):
    """The order to use for the atomic operations of one line, kind and declared order."""

    site: int
    operation: int
    declared: int
    order: int
    adds_fence: int


class Glimpse(NamedTuple):
    """The state before a move. Each thread has a bit in the last two."""

    fingerprint: int  # or 0
    runnable: int
    asleep: int


class Searched(NamedTuple):
    fingerprint: int  # 0 marks a free slot
    asleep: int  # whose next moves were left to other executions
    summary: int


class Rivalry(NamedTuple):
    """Who has used a cell in any execution, with a bit for each thread."""

    cell: int
    readers: int
    writers: int
    atomic_readers: int
    atomic_writers: int
    guard: int  # the key of a lock that its first user held. The rest have a bit for each byte
    unguarded: int  # used without that lock
    written: int
    plainly_written: int
    rechecked: int  # read on the way to a wait


class Move(NamedTuple):
    """Followed by two words for each touch. moves.h says what they mean."""

    thread: int
    gate: int
    needs: int
    choice: int  # which of its `options` it took, such as the waiter that a signal woke
    options: int
    flags: int
    touch_count: int

    @property
    def is_barrier(self) -> bool:
        return bool(self.flags & MoveFlag.IS_BARRIER)


class JournalEntry(NamedTuple):
    """Followed by `frame_count` sites, innermost first, and by the data, padded to whole words."""

    event: int
    thread: int
    address: int
    value: int
    in_python: int
    depth: int
    frame_count: int
    data_bytes: int


def _words(names: str) -> list[tuple[str, type[c_uint64]]]:
    return [(name, c_uint64) for name in names.split()]


def _table(row: type[NamedTuple], count: int) -> type[Array[c_uint64]]:
    """To C an array of structs. To Python plain words, which are quicker to copy."""
    return type("Table", (c_uint64 * (len(row._fields) * count),), {"row": row, "rows": count})


class Plan(Structure):
    _fields_ = (
        *_words("seed depth expected_moves one_site_in"),  # see strategy/pct.py
        *_words("steering features keeps_going keeps_journal allows_spurious_wake uses_python_api"),
        *_words("memory most_stale is_mending"),  # see c/atomics
        *_words("root_length"),  # how much of the prefix a person chose, or 0
        *_words("checkpoint_spacing"),  # in hooks, or 0 for none: see c/core/checkpoints.c
        *_words("prefix_length sleeper_count segment_count promoted_count line_count"),
        *_words("global_count thread_local_count function_count"),  # see c/layout.py
        *_words("api_code_count has_python"),
        ("api_code", _table(CodeSpan, MAX_SITES)),  # what Python's headers put in the snippet
        ("variables", _table(VariableRow, MAX_SITES)),
        ("functions", _table(FunctionRow, MAX_SITES)),  # sorted
        ("prefix", _table(Choice, MAX_MOVES)),
        ("sleepers", _table(SleeperTouch, MAX_SLEEPER_TOUCHES)),
        ("segments", _table(Segment, MAX_MOVES)),
        ("chances", c_uint64 * MAX_MOVES),
        ("promoted", c_uint64 * MAX_SITES),  # sorted: plain accesses that are scheduling points
        ("lines", _table(CodeLine, MAX_SITES)),  # sorted
    )


class Report(Structure):
    _fields_ = (
        *_words("ending detail sightings"),
        *_words("segment cursor choices_end chance_cursor chances_end"),  # how far the plan has got
        *_words("fault fault_site fault_move stale_count"),
        *_words("preemptions process heartbeat thread_count fork_count library_base"),
        *_words("move_count move_words race_count journal_bytes output_bytes frame_count"),
        *_words("child_status child_time"),  # how and when the last forked child ended
        *_words("courier_count"),  # how many of its threads stand for signals
        *_words("summary"),  # of the searched state that it ended in, or 0
        *_words("is_reading_stack"),  # to say where it gave up
        ("lock_takers", c_uint64 * 3),  # of each lock in the C library, a bit for each thread
        ("lock_forkers", c_uint64 * 3),  # likewise, for those whose forked child took it
        ("frames", c_uint64 * MAX_FRAMES),  # where it gave up
        ("thread_names", c_uint64 * MAX_THREADS),  # hashes
        ("reason", c_char * 1024),
    )


class Lengths(Structure):
    """Of delay, in nanoseconds. Executions add to them: see c/clock/lengths.c."""

    _fields_ = (
        *_words("count has_new_dial has_decided"),
        *_words("first last only_found tries_pairs only_pairs"),  # which of them this round tries
        ("values", c_uint64 * MAX_LENGTHS),
    )


class Exchange(Structure):
    _fields_ = (
        ("report", Report),
        ("races", _table(Race, MAX_RACES)),
        ("mend_count", c_uint64),
        ("mends", _table(Mend, MAX_MENDS)),  # executions add to these
        ("output", c_uint8 * OUTPUT_BYTES),
        ("wish", c_char * WISH_BYTES),  # see python/loading/wishes.py
        ("lengths", Lengths),
        ("plan", Plan),
        ("glimpses", _table(Glimpse, MAX_MOVES + 1)),  # of the states after the prefix
        ("openings", c_uint64 * (MAX_MOVES + 1)),  # who can make each move: see search/bounded.py
        ("searched", _table(Searched, SEARCHED_SLOTS)),  # these two last for a whole search
        ("rivalries", _table(Rivalry, RIVALRY_SLOTS)),
        ("moves", c_uint64 * MOVE_WORDS),
        ("journal", c_uint64 * (JOURNAL_BYTES // 8)),
    )


def name_hash(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))


def place(function: str, line: int) -> int:
    return name_hash(function) << PLACE_LINE_BITS | line
