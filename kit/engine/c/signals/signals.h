/* Signals. No real one is ever sent: a handler is called from the scheduling point that its thread
 * stands at, so it runs on top of the frames that it interrupts, with their locks still held.
 *
 * A signal is *pending* from when it is sent until a thread *takes* it. One that can come at any
 * moment has a *courier*: a thread of the scheduler's, whose one move is the signal's arrival. The
 * search orders that move like any other, and it nudges the thread that is to take the signal.
 *
 * Invariants:
 * - Until FEATURE_SIGNALS is on nothing is pending, and masks make no scheduling points.
 * - A nudged thread takes its signals before it does anything else.
 * - A plain access that conflicts with a handler's is promoted, as if the two were threads.
 * - The sets are words, in which signal n has bit n - 1.
 */
#pragma once
#include "pthread/pthread.h"

#include <signal.h>

enum { LAST_SIGNAL = 64 };
#define BIT_OF(number) ((word)1 << ((number) - 1))

static inline bool is_signal(int number) {
    return number >= 1 && number <= LAST_SIGNAL;
}

/* Each file calls only those before it. */

/* actions.c */
struct disposition {
    void (*handler)(int);
    word mask;
    int flags;
    bool only_wakes; /* an event loop, since the handler in Python does nothing */
};
const char *name_of_signal(int number);
struct disposition disposition_of(int number); /* within a move that has begun */
bool is_ignored(int number);
void put_disposition(int number, struct disposition disposition);
void use_disposition(int number, enum access access);
void signal_point(void);

/* pending.c. A null thread stands for the process. */
void set_mask(word mask);
void set_awaited(word set);
word pending_signals(void);
void add_pending(struct thread *thread, int number, int code);
int remove_pending(word among, siginfo_t *info); /* 0 if there is none */
void discard_pending(int number);
bool is_only_taker(int number);
bool must_take_signals(void); /* as it comes out of the kernel */
bool find_taker(struct thread *thread, int number, bool may_linger);

/* couriers.c */
struct errand {
    int number, code;
    struct thread *target, *courier;
    bool is_pending;  /* already, so that only the interruption is on its way */
    int64_t deadline; /* for a timer, or else 0 */
    pid_t child;      /* whose end it tells of, or 0 */
};
struct errand *send_courier(struct errand errand);
bool is_under_way(const struct errand *errand);
void call_off(const struct errand *errand);
void arrive(const struct errand *errand);

/* timers.c */
struct timer {
    int64_t left, interval;
};
struct timer read_timer(void);
struct timer set_timer(struct timer timer); /* returns the old one */
void repeat_timer(void);
bool expire_timer_by(int64_t deadline);

/* unsafe.c */
void begin_call(const char *function);

/* handlers.c */
struct taken {
    bool any, any_without_restart;
};
struct taken take_signals(bool was_blocked);
bool interrupt(const struct want *want, enum on_signal on_signal);

/* children.c */
void expect_end_of_child(pid_t child);
void note_end_of_child(pid_t child);
void follow_children(void);

/* calls.c. Each int is an error, or 0. */
word read_set(const sigset_t *set);
int change_disposition(int number, const struct disposition *wanted, struct disposition *old);
int change_mask(int how, word set);
struct thread *addressee(pthread_t handle);
int send_signal(struct thread *thread, int number);
int kill_process(pid_t process, int number);
void break_pipe(void);
int wait_for_signal(word set, int64_t deadline, siginfo_t *info);
bool await_with_mask(const struct want *want, word mask);
void suspend(word mask);
