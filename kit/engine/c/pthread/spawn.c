/* Starting and joining the real threads that stand behind those of C, C++ and Python alike. */
#include "pthread/pthread.h"

enum { STACK_BYTES = 8 << 20, MAX_STACK_BYTES = 80 << 20 };

static char *stacks;

void reserve_stacks(void) {
    stacks = reserve((word)MAX_THREADS * (STACK_GUARD_BYTES + MAX_STACK_BYTES));
}

static struct thread *new_thread(word name, pthread_t identity) {
    if (report->thread_count == MAX_THREADS)
        give_up("started more than the limit of 256 threads");
    struct thread *thread = allocate(sizeof *thread);
    thread->id = report->thread_count++;
    thread->name = name;
    take_identity(thread, identity);
    thread->ordinal = 1;
    for (word i = 0; i < thread->id; i++)
        thread->ordinal += report->thread_names[i] == name;
    report->thread_names[thread->id] = name;
    thread->clock.time[thread->id] = 1;
    sem_init(&thread->baton, 0, 0);
    set_gate(gate_at(KEY_END + thread->id), GATE_ALL_BITS, thread);
    return threads[thread->id] = thread;
}

void adopt_main_thread(word name) {
    struct thread *thread = new_thread(name, 1);
    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    thread->stack_low = (word)low;
    thread->stack_high = (word)low + size;
    thread->real = pthread_self();
    self = running = thread;
    install_signal_stack();
}

/* The frame holds nothing, so all of the stack beneath its top is the program's. */
static __attribute__((noinline)) void *call_entry(void) {
    self->stack_top = (word)__builtin_frame_address(0);
    if (has_signals())
        upcalls.interrupt(&(struct want){0}, RESUMES);
    void *result = self->entry(self->argument);
    self->stack_pointer = 0;
    return result;
}

static void *run_thread(void *argument) {
    self = argument;
    word given = self->recollection.all;
    announce_real_thread(self->id);
    await_first_turn();
    touch_gate(self->want.gate, false);
    if (!plan->has_python) /* what it was given is in memory, whatever its parent has been through
                            */
        self->recollection = (struct recollection){.all = given};
    self->want = (struct want){0};
    install_signal_stack();
    self->result = call_entry();
    end_thread();
}

/* The caller has made a scheduling point. `label` is null for a thread named after its function. */
struct thread *spawn(void *(*entry)(void *), void *argument, word name, const char *label,
                     pthread_t identity) {
    if (!executing)
        give_up("started a thread while a module was being imported");
    if (proxy_id)
        give_up("started a thread or a timer in a forked child that uses descriptors, which the "
                "model does not cover");
    offer_checkpoint();
    struct thread *thread = new_thread(name, identity);
    thread->entry = entry;
    thread->argument = argument;
    thread->is_daemon = true;
    thread->recollection.all = mix((word)entry, (word)argument);
    thread->recollection.kept = thread->signal_mask = self->signal_mask;
    struct vector_clock *clock = &thread->clock;
    release(&clock);

    struct gate *start = gate_at(KEY_START + thread->id);
    start->closed = GATE_ALL_BITS;
    set_gate(start, 0, NULL);
    thread->want = (struct want){.gate = start, .needs = GATE_OPEN};
    note_progress();
    give_pointer(thread, (word)argument);
    journal(EVENT_SPAWN, thread->id, (word)entry - library.base, label, label ? strlen(label) : 0);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    char *stack = stacks + (thread->id + 1) * (STACK_GUARD_BYTES + MAX_STACK_BYTES) - STACK_BYTES;
    open_memory(stack, &(word){0}, STACK_BYTES);
    expect_real_thread(thread->id);
    pthread_attr_setstack(&attributes, stack, STACK_BYTES);
    thread->stack_low = (word)stack;
    thread->stack_high = (word)stack + STACK_BYTES;
    adopt_thread_stack(thread);
    if (pthread_create(&thread->real, &attributes, run_thread, thread) != 0)
        give_up("could not get another thread from the system");
    return thread;
}

/* Before the thread's first turn. */
void set_stack_size(struct thread *thread, word bytes) {
    thread->stack_size = bytes;
    if (bytes <= STACK_BYTES / 8)
        return;
    thread->stack_low = thread->stack_high - MAX_STACK_BYTES;
    open_memory((void *)thread->stack_low, &(word){0}, MAX_STACK_BYTES);
    adopt_thread_stack(thread);
}

bool join_thread(struct thread *thread, int64_t deadline) {
    struct gate *end = gate_at(KEY_END + thread->id);
    if (deadline == DO_NOT_WAIT)
        point();
    else
        await((struct want){end, GATE_OPEN, false, deadline != NO_DEADLINE, deadline, WAIT_JOIN,
                            thread->id});
    touch_gate(end, false);
    bool has_ended = !end->closed;
    watch_gate(end);
    if (has_ended) {
        acquire(end->released);
        JOURNAL(EVENT_JOIN, thread->id, 0);
    }
    return has_ended;
}
