/* pthread_once. The first caller holds the gate while it initialises. The others only read it. */
#include "pthread/pthread.h"

enum { DONE = 2 }; /* as in glibc */

/* If the initialiser's thread exits, the next caller tries again. */
static void let_others_in(void *control) {
    point();
    drop_lock((word)control);
}

/* glibc starts again in a forked child. */
void abandon_lost_attempt(const void *control) {
    struct gate *gate = gate_at((word)control);
    if (in_forked_child && gate->owner && gate->owner->is_lost)
        drop_lock(gate->key);
}

void run_once(int *control, void (*initialise)(void)) {
    struct gate *gate = gate_at((word)control);
    abandon_lost_attempt(control);
    check_before_waiting(control);
    await((struct want){gate, GATE_OPEN, .kind = WAIT_LOCK, .target = gate->key});
    usable(control, control);
    acquire(gate->released);
    if (*control == DONE) {
        self->sync_count--; /* on x86 this is a plain load */
        remark(EVENT_PASS, control, "already done");
        return;
    }
    set_gate(gate, GATE_ALL_BITS, self);
    note_lock_taken(gate);
    note_progress();
    remark(EVENT_LOCK, control, "to initialise");

    word caller = library.base + self->site;
    struct cleanup cleanup = {.run = let_others_in, .argument = control};
    push_cleanup(&cleanup);
    initialise();
    pop_cleanup(&cleanup);
    enter_from_c(caller, self->stack_pointer);
    let_others_in(control);
    check_object(control);
    *control = DONE;
}

SUCCEEDS(pthread_once, (pthread_once_t * control, void (*initialise)(void)),
         run_once(control, initialise))
