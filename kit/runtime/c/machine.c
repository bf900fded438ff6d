/* What a program may ask about the machine. The answers are the same everywhere, so that a schedule
 * replays on any computer. */
#include "libc.h"

#include <time.h>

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

/* The time zone is UTC. */
MODEL(struct tm *, gmtime_r, (const time_t *time, struct tm *into),
      (READS(time, sizeof *time), WRITES(into, sizeof *into)), gmtime_r(time, into))
ALIAS(localtime_r, gmtime_r)

static struct tm shared_date; /* two threads that use it at once do race */
MODEL(struct tm *, gmtime, (const time_t *time),
      (READS(time, sizeof *time), WRITES(&shared_date, sizeof shared_date)),
      gmtime_r(time, &shared_date))
ALIAS(localtime, gmtime)

EXPORT size_t __wrap_strftime(char *to, size_t size, const char *format, const struct tm *date) {
    ENTER_CALL();
    READS_STRING(format);
    READS(date, sizeof *date);
    size_t length = strftime(to, size, format, date);
    WROTE(to, length + (size > 0));
    return length;
}
