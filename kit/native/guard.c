/* Notes what the worker could not learn in time by looking at a run from outside. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/* In memory that the worker and every process of the run share. native_watch.py mirrors it. */
struct tally {
    _Atomic int forks_left, fault_had_stack;
};

static struct tally *tally;

static void before_fork(void) {
    if (--tally->forks_left < 0)
        _exit(1);
}

/* It runs on the faulting thread's stack, so after an overflow it does not run at all. */
static void on_fault(int number) {
    tally->fault_had_stack = 1;
    raise(number);
}

void guard(struct tally *shared) {
    tally = shared;
    pthread_atfork(before_fork, NULL, NULL);
    struct sigaction once = {.sa_handler = on_fault, .sa_flags = SA_RESETHAND | SA_NODEFER};
    sigaction(SIGSEGV, &once, NULL);
}
