/* A scheduler for real threads. Start reading here, and then in scheduler.c.
 *
 * The snippet is compiled with -fsanitize=thread, so that it calls a __tsan_* hook before each
 * access to memory, and linked with --wrap, so that it calls __wrap_NAME in the place of NAME.
 * The folders over this one define both kinds of function, and the kit_* functions that Python
 * calls. Each folder may call those before it, and no two files call each other in a circle:
 *
 *     arch, rewind, core, memory, atomics, libc, clock, pthread, signals, descriptors,
 *     cxx, cpython, fingerprint.c, server.c
 *
 * protocol/exchange.h is made from protocol/exchange.py, which explains the plan and the report.
 *
 * Invariants:
 * - One thread has the baton and all others are parked, so nothing here needs a lock.
 * - The baton changes hands only at a scheduling point. What a thread does from one point to the
 *   next is a move.
 * - Whatever a move shares with another thread is either recorded as a touch, for the search to
 *   reorder, or is a plain access, which the race detector checks. If a plain access races, the
 *   search starts again with that site promoted to a scheduling point.
 * - The race detector may order two moves only if their touches conflict.
 * - A thread that fails, exits the program or spins just stops, and the others may run on: they
 *   cannot tell it from a slow thread, so whatever they then do can really happen.
 * - A parked thread never holds the real GIL.
 * - Each execution is a fresh fork, or as good as one (rewind/), so nothing is ever reset or freed.
 */
#pragma once
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "protocol/moves.h"
#include "rewind/rewind.h"

#define NORETURN __attribute__((noreturn))

struct vector_clock {
    uint32_t time[MAX_THREADS];
};

/* Anything that a thread can wait at. It is named by a key: an address, or a KEY_ constant. */
struct gate {
    word key;
    unsigned closed; /* bits; a waiter needs one of its own to be open */
    struct thread *owner;
    word count;
    struct vector_clock *released;
    bool is_plain_lock; /* no model keeps anything behind it: see recollection.c */
};

enum { GATE_OPEN = 1, GATE_ALL_BITS = 3 };
enum {
    KEY_CLOCK = KEY_LIBRARY + 1,
    KEY_SLEEP,
    KEY_SPURIOUS_WAKE,
    KEY_THREAD_KEYS,
    KEY_EXIT_HANDLERS,
    KEY_IDENTITIES,
    KEY_CHILDREN,
    KEY_EXIT_STATUS,
    KEY_PYTHON_API,
    KEY_BRIEF_GIL,
    KEY_PROCESSORS
};
enum { KEY_WAKE = KEY_END + 1024, KEY_CLAIM = KEY_WAKE + 1024 }; /* plus a thread's number */

enum { KEY_NUDGE = 7 << 16, KEY_INBOX = KEY_NUDGE + 1024, KEY_ERRAND = KEY_INBOX + 1024 };
enum { KEY_TIMER = KEY_ERRAND + 1024, KEY_TRIPPED };

/* What becomes of a wait once a signal has interrupted it. */
enum on_signal {
    RESUMES,
    MAY_RESTART, /* it fails with EINTR, unless the handler has SA_RESTART */
    FAILS,
    ENDS, /* as FAILS, but in Python too, since it has something to return */
    WAKES /* even if no handler ran */
};

/* See signals/. */
struct interruption {
    const struct interruption *outer;
    const struct library_call {
        const char *name;
        unsigned families;
    } *call;
    word serial;
};

/* What a thread at a scheduling point needs in order to go on. No gate means nothing. */
struct want {
    struct gate *gate;
    unsigned needs;
    bool changes_gate;
    bool is_timed; /* it can also go on by timing out */
    int64_t deadline;
    enum gate_kind kind;
    word target; /* what a report says that it waits for */
};

struct frame {
    word pointer, bottom, top, site, serial;
    word base; /* what its variables' offsets count from: its pointer, or else its bottom */
    const struct function_row *function;
    word ended_scopes;           /* a bit for each */
    word open_scopes;            /* how many it is inside */
    word gap_bytes, other_bytes; /* that hold no variable, in this frame and those over it */
};

/* See recollection.c. */
struct recollection {
    word all, kept, in_call;
    word sights;         /* the sum of those that it has had */
    word stateful_count; /* of what it has learnt that it must keep */
    word registers;      /* see MARK_REGISTERS */
    bool must_keep, is_stateless, has_arguments, is_adding;
    struct version_seen {
        const word *place; /* of a byte's version */
        word version, digest;
    } latest, held;
};

/* Where a forked child stands, for its proxy to tell. See descriptors/children.c. */
struct shadow {
    word place, in_python, depth, frame_count, sites[MAX_FRAMES];
};

/* A time by one thread's own clock. */
struct moment {
    word thread, time;
};

struct thread {
    word id, name, ordinal;
    word identity; /* its pthread_t */
    bool is_detached;
    enum thread_state state;
    bool is_daemon; /* the program may end without it */
    bool is_lost;   /* killed, or left out by a fork */
    bool is_due;    /* its late timeout may happen now: see timeouts.c */
    struct want want;
    struct gate *queued_on; /* the condition or event whose signal it awaits */

    word site;         /* where it last entered the runtime */
    word python_place; /* known only while a journal is kept */
    bool in_python, holds_gil, keeps_gil, shown_blocked;
    word device_depth; /* the frame that entered a hardware stand-in, or 0 */
    struct frame *frames;
    word depth, frame_room;
    word stack_low, stack_high;
    word stack_pointer;          /* that of the code which last entered the runtime */
    word stack_top;              /* over its first frame */
    word stack_size;             /* what it asked for, or 0 */
    const struct block *renewed; /* see memory/reuse.c */
    bool is_departing;           /* its scheduling point is the end of a life */

    int64_t timeout, time_waited; /* see clock/clock.c */
    word idle_readings;
    struct time_left {
        const struct timeval *place;
        struct timeval value;
    } time_left; /* by its last select */

    struct history *history; /* these are for spins.c */
    bool has_time_variables, has_leapt;
    bool follows_spurious; /* it has learnt nothing since a spurious event, and nobody else has run
                            */
    word progress_count;
    struct recollection recollection;
    bool is_rechecking; /* in a wait that memory/states/rechecks.c follows */
    struct vector_clock clock;
    word sync_count; /* of its locks and the like, each of which is a fence on x86 */

    bool is_courier, is_nudged; /* these are for signals/ */
    bool is_cut_short;          /* its last wait was, by a signal */
    bool was_blocked;           /* when it last took one */
    bool is_volatile;           /* the access that it is making */
    word signal_mask, signals_handled, handlers_running;
    word mask_for_wait, mask_after_handler; /* each inverted, so that 0 means none */
    word
        first_fresh_handler; /* the serial of those that have run since this call or access began */
    const struct interruption *interruption;
    const struct library_call *call;

    bool is_proxy;
    const struct shadow *shadow;

    pthread_t real;
    sem_t baton;
    void *(*entry)(void *);
    void *argument, *result;
};

/* The only way in which a folder reaches one over it. server.c fills it in, once. */
extern struct upcalls {
    bool (*block_bounds)(word address, word *start, word *size); /* memory/heap.c */

    void (*end_if_searched)(void); /* fingerprint.c */

    /* signals/ */
    void (*begin_call)(const char *function);
    bool (*interrupt)(const struct want *want, enum on_signal on_signal);
    void (*expect_end_of_child)(pid_t child), (*note_end_of_child)(pid_t child);

    /* descriptors/ */
    void (*prepare_for_child)(void), (*hand_over_to_proxy)(void), (*end_children)(void);
    struct thread *(*adopt_child)(pid_t id, pid_t real);
    bool (*ask_if_proxy_stops)(void);
    void (*check_loose_ends)(bool has_ended);

    /* cpython/ */
    void (*trip)(int number); /* what C sees of a handler that is written in Python */
    bool (*has_python_handlers_for)(const struct want *want);
    bool (*run_python_handlers)(void);    /* false if one has raised an exception */
    void (*end_move)(void);               /* at each scheduling point */
    void *(*drop_real_gil)(void);         /* before a thread parks */
    void (*retake_real_gil)(void *state); /* and after */
    void (*follow_real_gil)(void);        /* whenever C enters the runtime */
    void (*check_api_access)(word address, word size, bool writes); /* by C with no GIL */
    void (*note_python_memory)(word address, bool writes);          /* C has used some */
    void (*let_go_of_gil)(void);                                    /* when a thread ends */
    void (*python_point)(bool is_needed); /* an optional_point that waits for the GIL to be free */
} upcalls;

/* Each file calls only those before it. */

/* state.c */
extern struct exchange *exchange;
extern struct plan *plan;
extern struct report *report;
extern bool executing; /* false in the fork server, where scheduling points do nothing */
extern __thread struct thread *self __attribute__((tls_model("initial-exec")));
extern struct thread *threads[MAX_THREADS]; /* those of another process are null */
extern struct thread *running;
extern struct move *current_move; /* null between moves */
extern bool program_exited, in_forked_child;
extern word proxy_id;      /* in a forked child that runs alongside its parent, and otherwise 0 */
extern int exit_status;    /* of a forked child */
extern bool outlives_main; /* main called pthread_exit, so the program ends with its last thread */
extern struct library {
    word base, data, size, storage_module, storage_size;
    bool is_unloaded;
} library; /* the snippet */
const struct code_line *line_at(word site);
word capture_frames(word *sites);
bool is_for_cxx_library(void); /* the user wrote neither this call nor the one that led to it */
word users_site(void); /* the running thread's site, or else the user's call that led to it */

#define FOR_EACH_THREAD(thread)                                                                    \
    for (word index_ = 0; index_ < report->thread_count; index_++)                                 \
        for (struct thread *thread = threads[index_]; thread; thread = NULL)

/* These are inline, as every access to memory needs them. */
static inline word scramble(word value) {
    value *= 0x9e3779b97f4a7c15;
    value = (value ^ value >> 32) * 0xd6e8feb86659fd93;
    return value ^ value >> 32;
}

/* The first is spread out first, or else all pairs with the same exclusive or would collide. */
static inline word mix(word hash, word value) {
    hash = (hash + 0x2545f4914f6cdd1d) * 0xbf58476d1ce4e5b9;
    return scramble(hash ^ hash >> 29 ^ value);
}

/* The bytes of an eight-byte cell that a range covers. */
static inline word cell_mask(word cell, word address, word size) {
    word first = address > 8 * cell ? address - 8 * cell : 0;
    word end = address + size < 8 * cell + 8 ? address + size - 8 * cell : 8;
    return (1u << end) - (1u << first);
}

static inline bool in_library(word address) {
    return address - library.base < library.size;
}

static inline bool matches_states(void) {
    return executing && plan->features & FEATURE_STATES;
}

static inline bool has_signals(void) {
    return executing && plan->features & FEATURE_SIGNALS;
}

static inline bool elides_locks(void) {
    return executing && plan->features & FEATURE_ELISION;
}

/* The future depends on something that no fingerprint has, such as the order of a lock's holders.
 */
static inline void refuse_reductions(void) {
    report->sightings |= matches_states() || elides_locks() ? SAW_IRREDUCIBLE : 0;
}

/* endings.c */
const struct move *close_move(void); /* null if none was open */
NORETURN void end_execution(enum ending ending, word detail);
NORETURN void give_up(const char *reason);
void doubt(const char *reason);
void need_feature(enum feature feature);

/* store.c: the runtime's own memory */
enum { POOL_BYTES = 1 << 30 };
struct pool {
    char *start;
    word used, opened;
};
struct map {
    struct map_slot *slots;
    word capacity, count;
};
void *reserve(size_t bytes); /* addresses only, and only before the first execution */
void *reserve_shared(size_t bytes);
void open_memory(void *start, word *opened, word needed);
void *guard(void *memory, size_t bytes);
bool is_guarded(word address, word size);
void reserve_store(void);
void *take_from(struct pool *pool, size_t bytes);
void *allocate(size_t bytes);
void *map_entry(struct map *map, word key, size_t bytes); /* zeroed when it is new */
void *map_find(struct map *map, word key);
void *map_next(const struct map *map, word *cursor); /* from 0, until it gives null */

/* journal.c */
word journal(enum event event, word address, word value, const void *data, word bytes);
#define JOURNAL(event, address, value) journal(event, (word)(address), value, NULL, 0)
void journal_for(const struct thread *thread, enum event event, word address, word value);
void remark(enum event event, const void *object, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
word journal_access(word address, word size, bool writes);
void journal_race(word address, word earlier_offset);
void journal_written_value(word offset, word address, word size);

/* time_variables.c */
bool is_time_variable(word address);
void note_time_variable(const void *variable, word size);
void note_use_of_time(word address, word size, bool writes);

/* spins.c */
void note_progress(void);
void note_news(void);            /* progress that the thread did not bring about itself */
extern bool is_probing;          /* an idle loop is being tried at all sorts of times */
extern bool was_spurious_heeded; /* some thread has changed something just because of one */
bool clock_may_leap(void);
void note_return_after_leap(void);
void record_change(word address, word size, bool is_own); /* whether in the thread's own frames */
void note_change_of_scratch(word address, word size, word object);
bool has_scratch(void);
void forget_scratch(word object, word size);
bool holds_a_lock(void);
void watch_memory(word address, word size);
void note_fleeting_answer(void); /* asking again could give another, with no help from any thread */
void note_seen_taken(const struct gate *gate);
word frames_state(void);
void watch_gate(struct gate *gate);
enum { ITS_WAITERS = GATE_ALL_BITS + 1, ITS_PERMITS };
void watch_aspect(struct gate *gate, word aspect); /* one of those, or some of its bits */
void note_permit_taken(struct gate *semaphore);
void note_permit_given(struct gate *semaphore);
void note_lock_taken(struct gate *gate);
void note_lock_dropped(struct thread *owner, struct gate *gate);
bool is_only_spinning(void);
bool was_seen_in_pass(void);
void journal_spin(void);
void reach_loop_head(word state);
bool spin_is_stale(const struct thread *thread);
bool spin_watches(const struct thread *thread, const struct gate *gate);

bool owns_lock(word key);
word last_lock_owned(void); /* its key, or 0 */
word digest_of_locks_held(const struct thread *thread);
word digest_of_spins(const struct thread *thread);

/* recollection.c. Call these only if states are matched. */
extern word digest_of_versions;
word digest_of_memory(word start, word size);
void recollect(word value);
void recollect_cell(word cell, word mask, bool writes);
void recollect_touch(const struct touch *touch, const struct gate *gate);
word digest_of_call(word top); /* 0 if the running thread's stack does not say where it is */
word digest_of_history(const struct thread *thread);
void recollect_point(void);
void restate(word state);
void forget_named_clocks(void);
void name_clock(word name, const uint32_t *time, word count);
word digest_of_knowers(const struct moment *moments, word count);
word threads_unaware_of(struct moment moment);
#define RECOLLECT(value) (matches_states() ? recollect((word)(value)) : (void)0)

/* moves.c */
extern struct map gates;
extern const struct thread *stale_poller; /* what it polls changed, so its next pass is not idle */
struct gate *gate_at(word key);
struct gate *nudge_of(const struct thread *thread);
bool gate_lets_through(const struct want *want);
bool is_late(const struct thread *thread);
bool can_run(const struct thread *thread);
bool anyone_can_run(void);
bool is_eager(const struct thread *thread);
void journal_unblocked(void);
void open_move(void);
void touch_memory(word address, word size, bool writes);
void touch_gate(struct gate *gate, bool writes);
void flag_move(word flags);
void record_choice(word choice, word options);
void record_unrun_move(const struct thread *thread);
void record_rival_timeout(const struct thread *thread);

/* nudges.c */
void nudge(struct thread *thread);
bool take_nudge(void);
void divert_nudged_threads(void);

/* timeouts.c */
#define SECOND ((int64_t)1000000000)
#define MICROSECOND ((int64_t)1000)
/* Just short of a whole second, so that sums which forget to carry go wrong. */
#define START_TIME (1001 * SECOND - 100 * MICROSECOND)
extern int64_t clock_time;
extern int64_t time_ticked, time_slept; /* what readings added to it, and what waits did */
extern bool has_shared_deadline;
void touch_clock(bool writes);
void advance_clock(int64_t deadline);
void wait_out(int64_t deadline);
void offer_timeouts(void);
bool open_timeout_move(void);

/* priorities.c */
struct thread *pick_by_priority(void);
word random_below(word limit);

/* checkpoints.c */
extern word python_work; /* how many hooks have run since the last one */
bool resumes_here(void);

/* picker.c */
extern word planned_choice;
void start_picking(void);
void offer_checkpoint(void);
word current_place(void);
struct thread *pick_next(void); /* null if no thread can run */
bool stops_here(void);
word choose(word options);
word try_each(word options);
word try_each_first(word options);
word by_chance(word value, word options);
bool tries_chances(void);
word sleeping_threads(void); /* a bit for each of the first 64 */
void wake_sleepers(const struct move *move);
void check_schedule_used(void);
void skip_planned_move(void);
void resume_after_child(void);

/* conclusion.c */
void record_fault(enum fault fault, word site);
NORETURN void conclude(void);

/* scheduler.c */
void point(void);
void optional_point(bool is_needed);
void optional_wait(bool is_needed, struct want want);
bool await(struct want want);                                     /* false after a timeout */
bool await_or_signal(struct want want, enum on_signal on_signal); /* also false if cut short */
void await_first_turn(void);
void stop(enum thread_state state);
void park_if_spinning(void); /* after each loop head, and each time that a lock is dropped */
NORETURN void fail(enum fault fault, const char *words);
NORETURN void fail_check(const char *condition);
NORETURN void breach(enum action attempt, const volatile void *object, enum flaw flaw);
void check_library_loaded(void);

/* gates.c */
void join_clock(struct vector_clock **into, const struct vector_clock *from);
void acquire(const struct vector_clock *released);
void release(struct vector_clock **released);
void set_gate(struct gate *gate, unsigned closed, struct thread *owner);
bool take_lock(word key, int64_t deadline);
void drop_lock(word key);
void join_queue(word key);
bool await_signal(word key, int64_t deadline, enum gate_kind kind);
void wake_waiters(struct gate *queue, bool all, enum event event);
void mark_ended(struct thread *thread);
bool fails_spuriously(void);
word digest_of_spurious_events(void);
