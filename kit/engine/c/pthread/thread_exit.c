/* What a thread runs on its way out: cleanup handlers, then the destructors of its thread-local
 * objects, then those of its keys. */
#include "pthread/pthread.h"

#include <setjmp.h>

static struct cleanup *cleanups[MAX_THREADS];

void push_cleanup(struct cleanup *cleanup) {
    cleanup->outer = cleanups[self->id];
    cleanups[self->id] = cleanup;
}

void pop_cleanup(struct cleanup *cleanup) {
    cleanups[self->id] = cleanup->outer;
}

static void run_thread_destructors(void) {
    void *python_state = upcalls.drop_real_gil();
    leave_all_frames();
    run_thread_exit_handlers();
    run_key_destructors();
    upcalls.retake_real_gil(python_state);
}

/* The real thread stays parked until the process goes, which keeps its addresses from reuse. */
void end_thread(void) {
    finish_write();
    if (matches_states())
        restate((word)self->result);
    upcalls.let_go_of_gil();
    if (self->id != 0)
        run_thread_destructors();
    leave_all_frames();
    upcalls.let_go_of_gil();
    self->in_python = true;
    self->python_place = 0;
    await(thread_exit_want());
    retire_thread_storage();
    journal_for(self, EVENT_END, 0, 0);
    mark_ended(self);
    stop(THREAD_ENDED);
    __builtin_unreachable();
}

/* The last thread to end calls exit(0). Nothing can tell that it is main that does it for it. */
static NORETURN void outlive_other_threads(void) {
    outlives_main = true;
    leave_all_frames();
    run_key_destructors();
    leave_all_frames();
    point();
    mark_ended(self);
    self->state = THREAD_LIVE;
    for (word id = 1; id < report->thread_count; id++) {
        struct gate *end = gate_at(KEY_END + id);
        if (threads[id] && !threads[id]->is_lost)
            await((struct want){end, GATE_OPEN, .kind = WAIT_JOIN, .target = id});
        acquire(end->released);
    }
    exit_program(0, true);
}

void exit_pthread(void *result) {
    self->result = result;
    for (struct cleanup *next; (next = cleanups[self->id]);) {
        pop_cleanup(next);
        next->run(next->argument);
    }
    if (self->id == 0)
        outlive_other_threads();
    end_thread();
}

WRAP(void, pthread_exit, (void *result), exit_pthread(result))

/* In C, pthread_cleanup_push is a macro that calls setjmp. After the jump back, it runs its handler
 * and calls __pthread_unwind_next. Its buffer has four spare words, where the record is kept. */
struct pushed_handler {
    struct cleanup cleanup;
    word depth;
};
#define HANDLER_IN(buffer) ((struct pushed_handler *)(buffer)->__pad)

static void jump_to_handler(void *buffer) {
    self->depth = HANDLER_IN((__pthread_unwind_buf_t *)buffer)->depth;
    siglongjmp(buffer, 1);
}

EXPORT void __wrap___pthread_register_cancel(__pthread_unwind_buf_t *buffer) {
    ENTER();
    _Static_assert(sizeof(struct pushed_handler) <= sizeof buffer->__pad, "it has to fit");
    *HANDLER_IN(buffer) = (struct pushed_handler){{NULL, jump_to_handler, buffer}, self->depth};
    push_cleanup(&HANDLER_IN(buffer)->cleanup);
}

WRAP(void, __pthread_unregister_cancel, (__pthread_unwind_buf_t * buffer),
     pop_cleanup(&HANDLER_IN(buffer)->cleanup))

WRAP(void, __pthread_unwind_next, (void), exit_pthread(self->result))
