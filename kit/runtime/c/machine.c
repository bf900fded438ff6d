/* What a program may ask about the machine. The answers are the same everywhere, so that a schedule
 * replays on any computer. */
#include "libc.h"

#include <sched.h>

enum { PROCESSORS = 4, PROCESS_ID = 1000 };

EXPORT int __wrap_get_nprocs(void) {
    report->sightings |= SAW_PROCESSOR_COUNT;
    return PROCESSORS;
}
ALIAS(get_nprocs_conf, get_nprocs)

EXPORT long __wrap_sysconf(int name) {
    bool counts = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
    return counts ? __wrap_get_nprocs() : sysconf(name);
}

CONSTANT(getpid, PROCESS_ID + MAX_THREADS * in_forked_child)
CONSTANT(gettid, __wrap_getpid() + self->id)

MODEL(char *, getenv, (const char *name), READS_STRING(name), getenv(name))
