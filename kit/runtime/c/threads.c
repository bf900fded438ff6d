/* Starting, ending and joining threads. A pthread_t is the thread's number plus one. */
#include "rewind.h"

enum { STACK_BYTES = 8 << 20, STACK_GUARD = 1 << 20 };

static char *stacks;

void reserve_stacks(void) {
    stacks = reserve((word)MAX_THREADS * (STACK_GUARD + STACK_BYTES));
}

struct thread *new_thread(word name) {
    if (report->thread_count == MAX_THREADS)
        give_up("started more than the limit of 256 threads");
    struct thread *thread = allocate(sizeof *thread);
    thread->id = report->thread_count++;
    thread->name = name;
    thread->ordinal = 1;
    for (word i = 0; i < thread->id; i++)
        thread->ordinal += report->thread_names[i] == name;
    report->thread_names[thread->id] = name;
    thread->clock.time[thread->id] = 1;
    sem_init(&thread->baton, 0, 0);
    set_gate(gate_at(KEY_END + thread->id), GATE_ALL_BITS, thread);
    return threads[thread->id] = thread;
}

void adopt_real_thread(struct thread *thread) {
    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    thread->stack_low = (word)low;
    thread->stack_high = (word)low + size;
    thread->real = pthread_self();
    self = thread;
    install_signal_stack();
}

void mark_ended(struct thread *thread) {
    struct gate *end = gate_at(KEY_END + thread->id);
    if (!thread->is_lost)
        join_clock(&end->released, &thread->clock);
    thread->state = THREAD_ENDED;
    set_gate(end, 0, NULL);
}

/* The real thread stays parked until the process goes, which keeps its addresses from reuse. */
void end_thread(void) {
    finish_write();
    let_go_of_gil();
    self->site = 0;
    self->depth = 0;
    self->in_python = true;
    self->python_place = 0;
    await(thread_exit_want());
    retire_thread_storage();
    journal_for(self, EVENT_END, 0, 0);
    mark_ended(self);
    stop(THREAD_ENDED);
    __builtin_unreachable();
}

static void *run_thread(void *argument) {
    self = argument;
    announce_real_thread();
    await_first_turn();
    touch_gate(self->want.gate, false);
    self->want = (struct want){0};
    install_signal_stack();
    self->result = self->entry(self->argument);
    end_thread();
}

/* The caller has made a scheduling point. `label` is null for a thread named after its function. */
struct thread *spawn(void *(*entry)(void *), void *argument, word name, const char *label) {
    if (!executing)
        give_up("started a thread while a module was being imported");
    struct thread *thread = new_thread(name);
    thread->entry = entry;
    thread->argument = argument;
    thread->is_daemon = true;
    struct vector_clock *clock = &thread->clock;
    release(&clock);

    struct gate *start = gate_at(KEY_START + thread->id);
    start->closed = GATE_ALL_BITS;
    set_gate(start, 0, NULL);
    thread->want = (struct want){.gate = start, .needs = GATE_OPEN};
    note_progress();
    journal(EVENT_SPAWN, thread->id, (word)entry - library.base, label, label ? strlen(label) : 0);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    char *stack = stacks + thread->id * (STACK_GUARD + STACK_BYTES) + STACK_GUARD;
    open_memory(stack, &(word){0}, STACK_BYTES);
    expect_real_thread(thread);
    pthread_attr_setstack(&attributes, stack, STACK_BYTES);
    thread->stack_low = (word)stack;
    thread->stack_high = (word)stack + STACK_BYTES;
    adopt_thread_stack(thread);
    if (pthread_create(&thread->real, &attributes, run_thread, thread) != 0)
        give_up("could not get another thread from the system");
    return thread;
}

bool join_thread(struct thread *thread, int64_t deadline) {
    struct gate *end = gate_at(KEY_END + thread->id);
    bool has_ended = await((struct want){end, GATE_OPEN, false, deadline != NO_DEADLINE, deadline,
                                         WAIT_JOIN, thread->id});
    watch_gate(end);
    if (has_ended) {
        acquire(end->released);
        JOURNAL(EVENT_JOIN, thread->id, 0);
    }
    return has_ended;
}

/* A thread can be joined or detached once. */
static struct thread *claim(pthread_t handle, const char *misuse) {
    if (handle - 1 >= report->thread_count || !threads[handle - 1])
        fail(FAULT_MISUSE, 0, "uses a thread handle that pthread_create did not give");
    struct gate *claimed = gate_at(KEY_CLAIM + handle - 1);
    touch_gate(claimed, true);
    if (claimed->closed)
        fail(FAULT_MISUSE, 0, misuse);
    claimed->closed = GATE_ALL_BITS;
    note_progress();
    return threads[handle - 1];
}

EXPORT int __wrap_pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                                 void *(*entry)(void *), void *argument) {
    ENTER();
    point();
    /* As in glibc, the handle is there before the thread runs. */
    observe((word)handle, sizeof *handle, ACCESS_WRITE, true);
    *handle = report->thread_count + 1;
    finish_write();
    spawn(entry, argument, line_at((word)entry - library.base)->place >> PLACE_LINE_BITS, NULL);
    int state = PTHREAD_CREATE_JOINABLE;
    if (attributes)
        pthread_attr_getdetachstate(attributes, &state);
    if (state == PTHREAD_CREATE_DETACHED)
        claim(*handle, "");
    return 0;
}

static int join(pthread_t handle, void **result, int64_t deadline) {
    if (handle == self->id + 1)
        return EDEADLK;
    struct thread *thread = claim(handle, "joins a thread that is already joined or detached");
    if (!join_thread(thread, deadline)) {
        set_gate(gate_at(KEY_CLAIM + thread->id), 0, NULL);
        return ETIMEDOUT;
    }
    if (result) {
        plain_access(result, sizeof *result, ACCESS_WRITE);
        *result = thread->result;
    }
    return 0;
}

EXPORT int __wrap_pthread_join(pthread_t handle, void **result) {
    ENTER();
    return join(handle, result, NO_DEADLINE);
}

EXPORT int __wrap_pthread_timedjoin_np(pthread_t handle, void **result,
                                       const struct timespec *time) {
    ENTER();
    plain_access(time, sizeof *time, ACCESS_READ);
    return join(handle, result, deadline_at(time));
}

EXPORT int __wrap_pthread_detach(pthread_t handle) {
    ENTER();
    claim(handle, "detaches a thread that is already joined or detached");
    return 0;
}

EXPORT pthread_t __wrap_pthread_self(void) {
    return self->id + 1;
}

EXPORT void __wrap_pthread_exit(void *result) {
    ENTER();
    self->result = result;
    if (self->id == 0 && has_destructors())
        give_up("ended main with pthread_exit while destructors were due, which has no model");
    if (self->id == 0)
        outlives_main = true;
    end_thread();
}
