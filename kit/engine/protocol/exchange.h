/* The memory that an execution shares with the search: a plan goes in, a report comes out.
 * It is shared so that the report survives a crash. kit/engine/protocol/exchange.py mirrors this file. */
#pragma once
#include <stdint.h>

typedef uint64_t word;

enum {
    MAX_THREADS = 256,
    MAX_MOVES = 20000,
    MAX_SLEEPER_TOUCHES = 65536,
    MAX_SITES = 65536,
    MAX_RACES = 1024,
    MAX_FRAMES = 48,
    MOVE_WORDS = 1 << 21,
    JOURNAL_BYTES = 1 << 25,
    OUTPUT_BYTES = 1 << 14,
};

/* A site is a code address, as an offset into the snippet, or a number with this bit set. */
#define PYTHON_SITE ((word)1 << 40)

enum steering {
    STEER_EXACTLY,  /* by the prefix, which must fit */
    STEER_LOOSELY,  /* by the prefix, skipping what does not fit */
    STEER_SEGMENTS, /* by source lines, as a schedule string names them */
    STEER_RANDOMLY, /* by priorities that the seed gives */
};

/* Parts of the model that cost executions, so they stay off until a program turns out to use them.
 */
enum feature {
    FEATURE_CLOCK = 1,
    FEATURE_GIL = 2,
    FEATURE_UNLOAD = 4,
    FEATURE_CROWDED_BARRIER = 8, /* more threads use a barrier than it waits for */
    FEATURE_PATIENCE = 16,       /* a loop does depend on the time, so the clock never leaps */
};

enum sighting {
    SAW_CONDITION_WAIT = 1, /* or a weak compare-exchange: either may fail spuriously */
    SAW_WEAK_ORDER = 2,
    SAW_WEAK_EXCHANGE = 4,
    SAW_SPIN = 8,
    SAW_TIMEOUT = 16,
    SAW_SPURIOUS_WAKE = 32,
    SAW_PROGRAM_END = 64,
    SAW_UNJOINED_THREAD = 128, /* the program may end before some thread does */
    SAW_RANDOM = 1 << 8,
    SAW_PROCESSOR_COUNT = 1 << 9,
    SAW_LEAP = 1 << 10,
};

enum ending {
    ENDING_NONE,
    ENDING_FINISHED,
    ENDING_FAILED,
    ENDING_REDUNDANT,     /* another execution covers whatever could follow */
    ENDING_NEEDS_FEATURE, /* detail: the feature */
    ENDING_MISFIT,        /* detail: an enum misfit */
    ENDING_GAVE_UP,       /* `reason` says why; detail: whether it was in Python */
    ENDING_REFUSED,       /* `reason` says what is wrong with the input */
};

enum misfit {
    MISFIT_NO_SUCH_THREAD,
    MISFIT_CANNOT_RUN,
    MISFIT_STOP_NOT_REACHED,
    MISFIT_CHOICE,
    MISFIT_SCHEDULE_TOO_SHORT,
    MISFIT_SCHEDULE_TOO_LONG,
};

enum fault {
    FAULT_NONE,
    FAULT_DEADLOCK,
    FAULT_LIVELOCK,
    FAULT_ASSERTION,
    FAULT_USE_AFTER_FREE,
    FAULT_CRASH,
    FAULT_MISUSE,
};

struct prefix_entry {
    word thread, choice;
};

/* Cell 0 stands for everything. */
struct sleeper_touch {
    word thread, cell, mask, writes;
};

/* A place is a hash of a function's name above a line number. Place 0 is a thread's end. */
enum { PLACE_LINE_BITS = 24 };

struct code_line {
    word start, place, is_device;
};

/* Run the `ordinal`th thread of this name up to its `visits`th point at `place`, or, if `visits`
 * is 0, until it cannot go on. Its choices are the next `choices` entries of the prefix. */
struct segment {
    word name, ordinal, place, visits, choices;
};

/* Chosen by the user. Bits 32 and up of the features belong to it: see timeouts.c. */
enum { FEATURE_LATE_TIMEOUTS = 1 << 16 };

struct plan {
    word seed, depth, expected_moves, one_site_in;
    word steering, features, keeps_going, keeps_journal, allows_spurious_wake, uses_python_api;
    word root_length; /* how much of the prefix a person chose, or 0 */
    word prefix_length, sleeper_count, segment_count, promoted_count, line_count;
    struct prefix_entry prefix[MAX_MOVES];
    struct sleeper_touch sleepers[MAX_SLEEPER_TOUCHES];
    struct segment segments[MAX_MOVES];
    word promoted[MAX_SITES];          /* sorted: plain accesses that are scheduling points */
    struct code_line lines[MAX_SITES]; /* sorted */
};

struct race {
    word earlier, later, is_data_race;
};

struct report {
    word ending, detail, sightings;
    word segment, cursor, choices_end; /* how far the plan has been followed */
    word fault, fault_site, fault_move;
    word preemptions, process, heartbeat, thread_count, fork_count, library_base;
    word move_count, move_words, race_count, journal_bytes, output_bytes;
    word frame_count, frames[MAX_FRAMES]; /* where it gave up */
    word thread_names[MAX_THREADS];       /* hashes */
    char reason[1024];
};

/* In `moves`, each header is followed by two words per touch: the cell, then
 * mask | writes << 8 | is_gate << 9 | the gate's open bits before the move << 16. */
enum { MOVE_TOUCHES_ALL = 1, MOVE_IS_BARRIER = 2, MOVE_NEVER_RAN = 4 };
enum { MOVE_VARIES = 8 }; /* what it touches depends on what it reads */

struct move_header {
    word thread, gate, needs, choice, options, flags, touch_count;
};

/* The data of an event on a lock or the like is a remark, such as "2 of 3". */
enum event {
    EVENT_SPAWN, /* address: the new thread; value: its entry site; data: its name */
    EVENT_END,   /* value: 1 if it was killed, 2 if a fork left it out */
    EVENT_JOIN,  /* address: the thread */
    EVENT_EXIT,  /* value: the status */
    EVENT_LOCK,  /* value: how many other times the thread holds it */
    EVENT_UNLOCK,
    EVENT_SHARE, /* locks it for reading; value: as for EVENT_LOCK */
    EVENT_UNSHARE,
    EVENT_CLAIM, /* a writer keeps new readers out; value: 0 when it no longer does */
    EVENT_POST,
    EVENT_FIND_BUSY,
    EVENT_WAIT,
    EVENT_WAKE,     /* value: 1 if spurious */
    EVENT_TIME_OUT, /* value: an enum wait_kind */
    EVENT_SIGNAL,   /* data: a byte for each thread woken */
    EVENT_SET,
    EVENT_CLEAR,
    EVENT_PASS,
    EVENT_SLEEP, /* value: nanoseconds */
    EVENT_READ,  /* value: the size; data: the bytes, if they are few */
    EVENT_WRITE,
    EVENT_ALLOCATE, /* value: the size */
    EVENT_FREE,
    EVENT_FAIL, /* value: an enum fault; data: a phrase in which {} stands for the address */
    EVENT_UNLOAD,
    EVENT_FORK,     /* value: 0 on entering the child, 1 back in the parent */
    EVENT_ENTER,    /* a function that the snippet did not call itself */
    EVENT_LEAVE,    /* a thread returns from the function that it was started on */
    EVENT_HARDWARE, /* a call into it; value: the site; data: its frame, whose pointer is `address`
                       bytes in */
    EVENT_TURN,     /* the thread gets the baton, or times out while it has it */
    EVENT_PREEMPT,  /* address: the place; value: the visit */
    EVENT_CHOICE,
    EVENT_AT_GATE, /* value: an enum wait_kind, for a thread that loses the baton at a gate */
    EVENT_BLOCK,   /* at the gate that it last stood at */
    EVENT_UNBLOCK,
    EVENT_RACE,     /* value: the journal offset of the other access */
    EVENT_LOCAL,    /* address is `value` bytes from the frame pointer at site `data` */
    EVENT_POINTER,  /* likewise, for a local variable that holds `address` */
    EVENT_STORAGE,  /* the thread's thread-local variables; value: their size */
    EVENT_MOVE,     /* only within the root */
    EVENT_STANDING, /* after the root, for each thread; address: whether it can run; value: its
                       state */
    EVENT_PYTHON,   /* data: a note from the Python side */
};

enum wait_kind { WAIT_LOCK, WAIT_JOIN, WAIT_CONDITION, WAIT_EVENT, WAIT_SPIN, WAIT_SLEEP };

/* Followed by `frame_count` sites, innermost first, and by the data, padded to whole words. */
struct journal_entry {
    word event, thread, address, value, in_python, depth, frame_count, data_bytes;
};

struct exchange {
    struct report report;
    struct race races[MAX_RACES];
    char output[OUTPUT_BYTES];
    struct plan plan;
    word moves[MOVE_WORDS];
    word journal[JOURNAL_BYTES / sizeof(word)];
};
