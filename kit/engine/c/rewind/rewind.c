/* Ends one execution and starts the next, in the same process. rewind.h gives the idea. */
#include "rewind/rewind.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

enum { OWN_STACK_BYTES = 1 << 16, SPARE_MALLOC_BYTES = 8 << 20, MAX_CHECKPOINTS = 64 };

/* Shared with the fork server, which also keeps it from being put back. */
static struct rewinder {
    int requests, replies;
    bool is_reply_owed, has_started;
    cpu_set_t cores;
    ucontext_t before_execution, on_own_stack;
    int is_alive[MAX_THREADS]; /* the kernel clears each, when that real thread has gone */
    word checkpoint_count;
    struct checkpoint {
        word position, saved_before;
        bool (*is_usable)(word position);
        ucontext_t context;
    } checkpoints[MAX_CHECKPOINTS];
    bool is_resuming;
    char stack[OWN_STACK_BYTES];
} *rewinder;

static bool can_rewind, is_over;

static void *do_nothing(void *argument) {
    return argument;
}

/* A process cannot be rewound once it has asked the kernel for memory, or given some back. */
void keep_memory_in_user_space(void) {
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    void *volatile spare = malloc(SPARE_MALLOC_BYTES);
    free(spare);
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* one write would leave 2 MB to put back */
}

void prepare_rewinding(void *(*reserve_shared)(size_t bytes)) {
    /* The C library installs signal handlers when its first thread starts. */
    pthread_t first;
    if (pthread_create(&first, NULL, do_nothing, NULL) == 0)
        pthread_join(first, NULL);
    rewinder = reserve_shared(sizeof *rewinder);
    reserve_page_copies(reserve_shared);
    sched_getaffinity(0, sizeof rewinder->cores, &rewinder->cores);
}

void owe_reply(void) {
    rewinder->is_reply_owed = true;
}

bool is_reply_owed(void) {
    return rewinder->is_reply_owed;
}

static void await_real_threads(void) {
    for (word id = 1; id < MAX_THREADS; id++)
        while (__atomic_load_n(&rewinder->is_alive[id], __ATOMIC_ACQUIRE))
            own_system_call(SYS_futex, (long)&rewinder->is_alive[id], FUTEX_WAIT, 1, 0);
}

/* Only one thread runs at a time, and the baton passes fastest within one core. */
void stay_on_this_core(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    own_system_call(SYS_sched_setaffinity, 0, sizeof cores, (long)&cores, 0);
}

static void await_request(void) {
    /* So that it does not stay on a core that has become busy. */
    own_system_call(SYS_sched_setaffinity, 0, sizeof rewinder->cores, (long)&rewinder->cores, 0);
    char request;
    if (own_system_call(SYS_read, rewinder->requests, (long)&request, 1, 0) != 1)
        _exit(0);
    owe_reply();
    if (request != REQUEST_REWIND)
        _exit(EXIT_FOR_FORK);
}

static struct checkpoint *last_checkpoint(void) {
    word count = rewinder->checkpoint_count;
    return count ? &rewinder->checkpoints[count - 1] : NULL;
}

static void restore_or_exit(void) {
    if (!restore_pages())
        _exit(EXIT_CANNOT_REWIND);
}

/* On the main thread, but on a stack of its own. */
static void between_executions(void) {
    if (!rewinder->has_started) {
        if (!start_tracking_pages())
            _exit(EXIT_CANNOT_REWIND);
        rewinder->has_started = true;
        setcontext(&rewinder->before_execution);
    }
    await_real_threads();
    if (!last_checkpoint()) { /* so this can be done while the search makes its next plan */
        restore_or_exit();
        await_request();
        setcontext(&rewinder->before_execution);
    }
    await_request();
    struct checkpoint *last;
    while ((last = last_checkpoint()) && !last->is_usable(last->position)) {
        drop_saved_pages(last->saved_before);
        rewinder->checkpoint_count--;
    }
    restore_or_exit();
    rewinder->is_resuming = true;
    setcontext(last ? &last->context : &rewinder->before_execution);
}

static void prepare_own_stack(void (*function)(void)) {
    ucontext_t *context = &rewinder->on_own_stack;
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = rewinder->stack, .ss_size = OWN_STACK_BYTES};
    context->uc_link = NULL;
    makecontext(context, function, 0);
}

/* Likewise. With no room left, the execution goes on with no checkpoint. */
static void save_checkpoint(void) {
    struct checkpoint *next = &rewinder->checkpoints[rewinder->checkpoint_count];
    next->saved_before = count_saved_pages();
    if (save_pages())
        rewinder->checkpoint_count++;
    else
        drop_saved_pages(next->saved_before);
    rewinder->is_resuming = false;
    setcontext(&next->context);
}

bool keep_checkpoint(word position, bool (*is_usable)(word position)) {
    if (!can_rewind || rewinder->checkpoint_count == MAX_CHECKPOINTS)
        return false;
    struct checkpoint *next = &rewinder->checkpoints[rewinder->checkpoint_count];
    next->position = position;
    next->is_usable = is_usable;
    prepare_own_stack(save_checkpoint);
    swapcontext(&next->context, &rewinder->on_own_stack);
    prepare_own_stack(between_executions);
    if (rewinder->is_resuming)
        stay_on_this_core();
    return rewinder->is_resuming;
}

void start_rewinding(int requests, int replies) {
    rewinder->requests = requests;
    rewinder->replies = replies;
    rewinder->has_started = false;
    rewinder->checkpoint_count = 0;
    memset(rewinder->is_alive, 0, sizeof rewinder->is_alive);
    if (!restrict_system_calls())
        _exit(EXIT_CANNOT_REWIND);
    can_rewind = true;
    errno = 0; /* the server writes to this page, so it is no place to get it from */
    prepare_own_stack(between_executions);
    swapcontext(&rewinder->before_execution, &rewinder->on_own_stack);
}

void expect_real_thread(word id) {
    if (can_rewind)
        rewinder->is_alive[id] = 1;
}

void announce_real_thread(word id) {
    if (can_rewind)
        own_system_call(SYS_set_tid_address, (long)&rewinder->is_alive[id], 0, 0, 0);
}

/* For a thread that does not have the baton. It runs no clean-up, as a fork's would not. */
void leave_if_done(word id, bool has_ended) {
    if (is_over && !id)
        setcontext(&rewinder->on_own_stack);
    if (can_rewind && id && (is_over || has_ended))
        own_system_call(SYS_exit, 0, 0, 0, 0);
}

bool reply_and_begin_rewinding(void) {
    if (!can_rewind)
        return false;
    int status = 0;
    is_over = true;
    rewinder->is_reply_owed = false;
    own_system_call(SYS_write, rewinder->replies, (long)&status, sizeof status, 0);
    return true;
}
