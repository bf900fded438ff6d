/* What a program may ask about the machine. The answers are the same everywhere, so that a schedule
 * replays on any computer. */
#include "libc/libc.h"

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

/* These results are in the C library's own buffers, so two threads that use one at once do race. */
EXPORT struct tm *__wrap_gmtime(const time_t *time) {
    ENTER_CALL();
    READS(time, sizeof *time);
    struct tm *date = gmtime(time);
    WROTE(date, date ? sizeof *date : 0);
    return date;
}
ALIAS(localtime, gmtime)

static char *date_as_text(const struct tm *date, char *into, bool is_touch) {
    char *text = into ? asctime_r(date, into) : asctime(date);
    WROTE(text, text ? strlen(text) + 1 : 0);
    return text;
}

MODEL(char *, asctime_r, (const struct tm *date, char *into), READS(date, sizeof *date),
      date_as_text(date, into, is_touch))
MODEL(char *, asctime, (const struct tm *date), READS(date, sizeof *date),
      date_as_text(date, NULL, is_touch))
MODEL(char *, ctime_r, (const time_t *time, char *into), READS(time, sizeof *time),
      date_as_text(gmtime_r(time, &(struct tm){0}), into, is_touch))
MODEL(char *, ctime, (const time_t *time), READS(time, sizeof *time),
      date_as_text(gmtime_r(time, &(struct tm){0}), NULL, is_touch))

EXPORT size_t __wrap_strftime(char *to, size_t size, const char *format, const struct tm *date) {
    ENTER_CALL();
    READS_STRING(format);
    READS(date, sizeof *date);
    size_t length = strftime(to, size, format, date);
    WROTE(to, length + (size > 0));
    return length;
}
