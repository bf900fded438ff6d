/* What a program may ask about the machine. The answers are the same everywhere, so that a schedule
 * replays on any computer. */
#include "libc/libc.h"

/* Few enough to search, and one is the count that sums such as `n - 1` forget. */
static const int processor_counts[] = {4, 1, 2};
enum { COUNTS = sizeof processor_counts / sizeof *processor_counts };

static int count_processors(void) {
    static int count;
    report->sightings |= SAW_PROCESSOR_COUNT;
    if (!executing)
        return processor_counts[0];
    if (!count && by_chance(true, 2))
        point();
    touch_gate(gate_at(KEY_PROCESSORS), !count);
    if (!count)
        count = processor_counts[by_chance(try_each(tries_chances() ? COUNTS : 1), COUNTS)];
    return count;
}

EXPORT word kit_count_processors(void) {
    return count_processors();
}

WRAP(int, get_nprocs, (void), count_processors())
ALIAS(get_nprocs_conf, get_nprocs)

EXPORT long __wrap_sysconf(int name) {
    ENTER();
    bool counts = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
    return counts ? count_processors() : sysconf(name);
}

MODEL(char *, getenv, (const char *name), READS_STRING(name), getenv(name))

static void name_buffer(const void *buffer, word size, const char *name) {
    journal(EVENT_NAME, (word)buffer, size, name, strlen(name));
}

/* The time zone is UTC. With no place given, the result is in the C library's own buffer, so two
 * threads that use it at once do race. */
static struct tm *date_of(const time_t *time, struct tm *into, bool is_touch) {
    READS(time, sizeof *time);
    if (into)
        WRITES(into, sizeof *into);
    struct tm *date = into ? gmtime_r(time, into) : gmtime(time);
    if (date && !into) {
        name_buffer(date, sizeof *date, "the date that localtime, gmtime and ctime share");
        WROTE(date, sizeof *date);
    }
    return date;
}

#define WITH_TIME_ZONE(type, name, parameters, result)                                             \
    EXPORT type __wrap_##name parameters {                                                         \
        ENTER();                                                                                   \
        pass_libc_lock(KEY_TIME_ZONE);                                                             \
        bool is_touch = begin_access();                                                            \
        return result;                                                                             \
    }

WITH_TIME_ZONE(struct tm *, gmtime_r, (const time_t *time, struct tm *into),
               date_of(time, into, is_touch))
WITH_TIME_ZONE(struct tm *, gmtime, (const time_t *time), date_of(time, NULL, is_touch))
ALIAS(localtime_r, gmtime_r)
ALIAS(localtime, gmtime)

static char *date_as_text(const struct tm *date, char *into, bool is_touch) {
    char *text = into ? asctime_r(date, into) : asctime(date);
    if (text && !into)
        name_buffer(text, strlen(text) + 1, "the text that ctime and asctime share");
    WROTE(text, text ? strlen(text) + 1 : 0);
    return text;
}

MODEL(char *, asctime_r, (const struct tm *date, char *into), READS(date, sizeof *date),
      date_as_text(date, into, is_touch))
MODEL(char *, asctime, (const struct tm *date), READS(date, sizeof *date),
      date_as_text(date, NULL, is_touch))
WITH_TIME_ZONE(char *, ctime_r, (const time_t *time, char *into),
               (READS(time, sizeof *time),
                date_as_text(gmtime_r(time, &(struct tm){0}), into, is_touch)))
WITH_TIME_ZONE(char *, ctime, (const time_t *time),
               date_as_text(date_of(time, NULL, is_touch), NULL, is_touch))

EXPORT size_t __wrap_strftime(char *to, size_t size, const char *format, const struct tm *date) {
    ENTER();
    if (strstr(format, "%s")) /* the only conversion that needs the zone's rules */
        pass_libc_lock(KEY_TIME_ZONE);
    bool is_touch = begin_access();
    READS_STRING(format);
    READS(date, sizeof *date);
    size_t length = strftime(to, size, format, date);
    WROTE(to, length + (size > 0));
    return length;
}
