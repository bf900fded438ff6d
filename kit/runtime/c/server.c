/* Forks one process per execution. The server never changes between forks, so the same plan meets
 * the same addresses every time. */
#include "runtime.h"

#include <sched.h>
#include <sys/wait.h>

struct exchange *exchange;
struct plan *plan;
struct report *report;
bool executing;

/* Returns the size of the exchange, for Python to check against its own idea of it. */
EXPORT word kit_attach(struct exchange *shared, word main_name) {
    exchange = shared;
    plan = &shared->plan;
    report = &shared->report;
    reserve_heap();
    running = new_thread(main_name);
    adopt_real_thread(running);
    install_signal_handlers();
    install_fork_handlers();
    capture_output();
    return sizeof *shared;
}

/* Only one thread runs at a time, and the baton passes fastest within one core. */
static void stay_on_this_core(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

/* Returns only in a child, which is to run the program. */
EXPORT void kit_serve(int requests, int replies) {
    char request;
    int status = 0; /* the first reply says that the server is ready */
    while (write(replies, &status, sizeof status) > 0 && read(requests, &request, 1) == 1) {
        pid_t child = fork();
        if (child == 0) {
            close(requests);
            close(replies);
            stay_on_this_core();
            report->process = getpid();
            report->thread_count = 1;
            report->thread_names[0] = self->name;
            executing = true;
            start_picking();
            open_move();
            return;
        }
        status = -1;
        while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
        }
    }
    _exit(0);
}
