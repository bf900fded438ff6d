/* A scheduler for real threads.
 *
 * The snippet is compiled with -fsanitize=thread, so that it calls a __tsan_* hook before each
 * access to memory, and linked with --wrap, so that it calls __wrap_NAME in the place of NAME.
 * Both kinds of function are defined here. Python reaches the same code through kit_* functions.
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
 * - Each execution is a fresh fork, or as good as one (rewind.h), so nothing here is ever reset or
 *   freed.
 */
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cxx.h"
#include "exchange.h"

#define EXPORT __attribute__((visibility("default")))
#define NORETURN __attribute__((noreturn))

/* Opens every function that the snippet calls. */
#define ENTER() enter_from_c((word)__builtin_return_address(0) - 1)

struct vector_clock {
    uint32_t time[MAX_THREADS];
};

/* Anything that a thread can wait at. It is named by a key: an address, or one of those below. */
struct gate {
    word key;
    unsigned closed; /* bits; a waiter needs one of its own to be open */
    struct thread *owner;
    word count;
    struct vector_clock *released;
};

enum { GATE_OPEN = 1, GATE_ALL_BITS = 3 };
enum {
    KEY_GIL = 1,
    KEY_LOADER,
    KEY_LIBRARY,
    KEY_CLOCK,
    KEY_SLEEP,
    KEY_SPURIOUS_WAKE,
    KEY_THREAD_KEYS,
    KEY_EXIT_HANDLERS
};
enum thread_key { KEY_START = 1024, KEY_END = 2048, KEY_WAKE = 3072, KEY_CLAIM = 4096 };

/* Deadlines are nanoseconds on the virtual clock. */
#define NO_DEADLINE ((int64_t)-1)
#define DO_NOT_WAIT ((int64_t)-2)

/* What a thread at a scheduling point needs in order to go on. No gate means nothing. */
struct want {
    struct gate *gate;
    unsigned needs;
    bool changes_gate;
    bool is_timed; /* it can also go on by timing out */
    int64_t deadline;
    enum wait_kind kind;
    word target; /* what a report says that it waits for */
};

enum thread_state { THREAD_LIVE, THREAD_SPINNING, THREAD_HALTED, THREAD_ENDED };

struct frame {
    word pointer, bottom, top, site, serial;
};

struct thread {
    word id, name, ordinal;
    enum thread_state state;
    bool is_daemon; /* the program may end without it */
    bool is_lost;   /* killed, or left out by a fork */
    struct want want;
    struct gate *queued_on; /* the condition or event whose signal it awaits */

    word site;         /* where it last entered the runtime */
    word python_place; /* known only while a journal is kept */
    bool in_python, holds_gil, keeps_gil, shown_blocked;
    word device_depth; /* the frame that entered a hardware stand-in, or 0 */
    struct frame *frames;
    word depth, frame_room;
    word stack_low, stack_high;

    bool has_time_variables, has_leapt; /* see spins.c */
    struct vector_clock clock, *fenced, *seen_relaxed;

    pthread_t real;
    sem_t baton;
    void *(*entry)(void *);
    void *argument, *result;
};

extern struct exchange *exchange;
extern struct plan *plan;
extern struct report *report;
extern bool executing; /* false in the fork server, where scheduling points do nothing */
extern __thread struct thread *self __attribute__((tls_model("initial-exec")));
extern struct thread *threads[MAX_THREADS]; /* those of another process are null */
extern struct thread *running;

#define FOR_EACH_THREAD(thread)                                                                    \
    for (word index_ = 0; index_ < report->thread_count; index_++)                                 \
        for (struct thread *thread = threads[index_]; thread; thread = NULL)

/* store.c: the runtime's own memory */
struct map {
    struct map_slot *slots;
    word capacity, count;
};
void *reserve(size_t bytes); /* addresses only, and only before the first execution */
void open_memory(void *start, word *opened, word needed);
void reserve_pools(void);
void *guard(void *memory, size_t bytes);
bool is_guarded(word address, word size);
void *allocate(size_t bytes);
void *map_entry(struct map *map, word key, size_t bytes); /* zeroed when it is new */
void *map_find(struct map *map, word key);
word mix(word hash, word value);

/* scheduler.c */
void point(void);
void optional_point(bool is_needed);
void optional_wait(bool is_needed, struct want want);
bool await(struct want want); /* false after a timeout */
void await_first_turn(void);
void stop(enum thread_state state);
bool gate_lets_through(const struct want *want);
bool can_run(const struct thread *thread);
bool is_eager(const struct thread *thread);
void need_feature(enum feature feature);

/* picker.c */
void start_picking(void);
struct thread *pick_next(void); /* null if no thread can run */
bool stops_here(void);
word choose(word options);
void wake_sleepers(const struct move_header *move);
void check_schedule_used(void);
void skip_planned_move(void);
void resume_after_child(void);
NORETURN void misfit(enum misfit why);

/* priorities.c */
struct thread *pick_by_priority(void);
word random_below(word limit);

/* timeouts.c */
bool can_time_out(const struct thread *thread);
bool polls_again(const struct thread *thread);
void offer_timeouts(void);
bool open_timeout_move(void);

/* moves.c */
void open_move(void);
void close_move(void);
void touch_memory(word address, word size, bool writes);
void touch_gate(struct gate *gate, bool writes);
void flag_move(word flags);
void record_choice(word choice, word options);
void record_unrun_move(const struct thread *thread);
void record_rival_timeout(const struct thread *thread);
word cell_mask(word cell, word address, word size);

/* endings.c */
NORETURN void end_execution(enum ending ending, word detail);
NORETURN void conclude(void);
NORETURN void fail(enum fault fault, word address, const char *phrase);
NORETURN void give_up(const char *reason);
void install_signal_handlers(void);
void install_signal_stack(void);

/* gates.c */
struct gate *gate_at(word key);
void set_gate(struct gate *gate, unsigned closed, struct thread *owner);
bool take_lock(word key, int64_t deadline);
void drop_lock(word key);
void join_queue(word key);
bool await_signal(word key, int64_t deadline, enum wait_kind kind);
void wake_waiters(struct gate *queue, bool all, enum event event);

/* races.c */
enum access { ACCESS_READ = 0, ACCESS_WRITE = 1, ACCESS_ATOMIC = 2, ACCESS_QUIET = 4 };
void join_clock(struct vector_clock **into, const struct vector_clock *from);
void acquire(const struct vector_clock *released);
void release(struct vector_clock **released);
void check_races(word address, word size, enum access access, word journal_offset);
bool is_used_by_others(word address);
void forget_accesses(word address, word size);

/* accesses.c */
void enter_from_c(word pc);
bool begin_access(void); /* whether it was a scheduling point, and so must be a touch */
void observe(word address, word size, enum access access, bool is_touch);
void observe_in_order(word address, word size, enum access access);
void plain_access(const void *address, word size, enum access access);
bool use_hidden_state(const void *state, enum access access); /* returns as begin_access does */
void finish_write(void);

/* heap.c */
enum { POISON = 0xbe }; /* what fresh memory is filled with */
void reserve_heap(void);
void *allocate_block(word size, word alignment);
void check_block(word address, word size, enum access access, bool is_touch);
void check_object(const void *object); /* a mutex or the like */
bool block_bounds(word address, word *start, word *size);
void adopt_thread_stack(const struct thread *thread);
void adopt_thread_storage(void);
void retire_thread_storage(void);

/* spins.c */
void note_progress(void);
void note_news(void);         /* progress that the thread did not bring about itself */
bool clock_should_leap(void); /* the thread is about to read it */
void note_return_after_leap(void);
void note_change(word address, word size);
void watch_memory(word address, word size);
void watch_gate(struct gate *gate);
void watch_gate_bits(struct gate *gate, unsigned bits);
void watch_waiters(struct gate *queue);
void watch_permits(struct gate *semaphore);
void note_permit_taken(struct gate *semaphore);
void note_permit_given(struct gate *semaphore);
void note_lock_taken(struct gate *gate);
void note_lock_dropped(struct thread *owner, struct gate *gate);
void park_if_spinning(void);
void journal_spin(void);
void reach_loop_head(word state);
bool spin_is_stale(const struct thread *thread);
bool spin_watches(const struct thread *thread, const struct gate *gate);

/* time_variables.c */
void note_time_variable(const void *variable, word size);
void note_use_of_time(word address, word size, bool writes);

/* threads.c */
void reserve_stacks(void);
struct thread *new_thread(word name);
void adopt_real_thread(struct thread *thread);
struct thread *spawn(void *(*entry)(void *), void *argument, word name, const char *label);
bool join_thread(struct thread *thread, int64_t deadline);
void mark_ended(struct thread *thread);
NORETURN void end_thread(void);

/* thread_exit.c */
struct cleanup {
    struct cleanup *outer;
    void (*run)(void *);
    void *argument;
};
void push_cleanup(struct cleanup *cleanup); /* for pthread_exit to run */
void pop_cleanup(struct cleanup **cleanup);
void at_thread_exit(void (*handler)(void *), void *argument);
void run_thread_exit_handlers(void);
void run_thread_destructors(void);
void leave_all_frames(void);

/* keys.c */
void run_key_destructors(void);

/* clock.c */
int64_t deadline_after(int64_t nanoseconds);
int64_t read_clock(void);
void advance_clock(int64_t deadline);
void sleep_for(int64_t nanoseconds);

/* gil.c */
void *drop_real_gil(void);
void retake_real_gil(void *state);
void follow_real_gil(void);
void enter_from_python(word site);
void python_point(bool is_needed);
void pass_gil(void);
void let_go_of_gil(void);
void keep_gil_for_good(void);

/* library.c */
extern struct library {
    word base, size, storage_module, storage_size;
} library;
const struct code_line *line_at(word site);
bool in_library(word address);
bool is_stranded(const struct thread *thread);
void check_library_loaded(void);
bool has_destructors(void);
void run_destructors(void);
struct want thread_exit_want(void);

/* process.c */
extern bool program_exited, in_forked_child;
extern bool outlives_main; /* main called pthread_exit, so the program ends with its last thread */
NORETURN void exit_program(int status, bool runs_destructors);
void install_fork_handlers(void);

/* journal.c */
word journal(enum event event, word address, word value, const void *data, word bytes);
void journal_for(const struct thread *thread, enum event event, word address, word value);
word journal_access(word address, word size, bool writes);
void journal_race(word address, word earlier_offset);
void journal_written_value(word offset, word address, word size);
void journal_unblocked(void);
word capture_frames(word *sites);
#define JOURNAL(event, address, value) journal(event, (word)(address), value, NULL, 0)

/* output.c */
void capture_output(void);
