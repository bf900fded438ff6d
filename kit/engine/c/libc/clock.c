/* Sleeping and telling the time. One virtual clock stands behind all of the system's. */
#include "libc/libc.h"

#include <sys/time.h>

/* A week, less a little, so that it is still positive as a 32-bit count of microseconds. */
#define LEAP (603000 * SECOND)
#define FAR_FUTURE (INT64_MAX / 2)

static int64_t in_nanoseconds(const struct timespec *time) {
    if (time->tv_sec < 0)
        return 0;
    return time->tv_sec >= FAR_FUTURE / SECOND ? FAR_FUTURE : time->tv_sec * SECOND + time->tv_nsec;
}

bool can_wait_by(clockid_t clock) {
    return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC;
}

int64_t read_deadline(const struct timespec *time) {
    note_time_variable(time, sizeof *time);
    plain_access(time, sizeof *time, ACCESS_READ);
    return time->tv_nsec < 0 || time->tv_nsec >= SECOND ? BAD_DEADLINE : in_nanoseconds(time);
}

int64_t deadline_after(int64_t nanoseconds) {
    optional_point(plan->features & FEATURE_CLOCK);
    touch_clock(false);
    return nanoseconds >= FAR_FUTURE - clock_time ? FAR_FUTURE : clock_time + nanoseconds;
}

int64_t read_clock(void) {
    if (report->thread_count > 1) /* before that, as in srand(time(NULL)), it shows no order */
        need_feature(FEATURE_CLOCK);
    point();
    touch_clock(false);
    return clock_time;
}

/* A sleep is a timed wait at a gate that never opens. It orders nothing. */
void sleep_for(int64_t nanoseconds) {
    static struct gate never = {.key = KEY_SLEEP, .closed = GATE_ALL_BITS};
    int64_t deadline = deadline_after(nanoseconds);
    JOURNAL(EVENT_SLEEP, 0, nanoseconds);
    await((struct want){&never, GATE_OPEN, false, true, deadline, WAIT_SLEEP, 0});
}

SUCCEEDS(sleep, (unsigned seconds), sleep_for((seconds * SECOND)))
SUCCEEDS(usleep, (useconds_t microseconds), sleep_for((int64_t)microseconds * 1000))

static bool is_clock(clockid_t clock) {
    return clock >= CLOCK_REALTIME && clock <= CLOCK_TAI;
}

int sleep_by(const struct timespec *time, bool is_absolute) {
    int64_t length = read_deadline(time);
    if (length == BAD_DEADLINE || time->tv_sec < 0)
        return EINVAL;
    if (is_absolute)
        length -= read_clock();
    sleep_for(length > 0 ? length : 0);
    return 0;
}

WRAP(int, nanosleep, (const struct timespec *time), with_errno(sleep_by(time, false)))

EXPORT int __wrap_clock_nanosleep(clockid_t clock, int flags, const struct timespec *time) {
    ENTER();
    if (!is_clock(clock) || clock == CLOCK_THREAD_CPUTIME_ID)
        return EINVAL;
    return sleep_by(time, flags & TIMER_ABSTIME);
}

/* With no descriptors, these two are ways to sleep. */
EXPORT int __wrap_select(int count, void *reads, void *writes, void *errors, struct timeval *time) {
    ENTER();
    if ((count && (reads || writes || errors)) || !time)
        give_up("used select other than to sleep, which the model does not cover");
    plain_access(time, sizeof *time, ACCESS_WRITE);
    int64_t length = in_nanoseconds(&(struct timespec){time->tv_sec, time->tv_usec * 1000});
    *time = (struct timeval){0}; /* Linux leaves the time that is left there */
    finish_write();
    sleep_for(length);
    return 0;
}

EXPORT int __wrap_poll(void *descriptors, unsigned long count, int milliseconds) {
    ENTER();
    (void)descriptors;
    if (count || milliseconds < 0)
        give_up("used poll other than to sleep, which the model does not cover");
    sleep_for(milliseconds * (SECOND / 1000));
    return 0;
}

/* Another thread can already run wherever that could make a difference. */
WRAP(int, sched_yield, (void), 0)

/* See core/spins.c. A schedule string stands alone, so it records each leap as a choice. */
static bool clock_should_leap(void) {
    if (!clock_may_leap())
        return false;
    if (plan->steering == STEER_SEGMENTS) {
        self->has_leapt = choose(2);
    } else {
        self->has_leapt = !(plan->features & FEATURE_PATIENCE);
        journal_for(self, EVENT_CHOICE, 0, self->has_leapt);
    }
    if (!self->has_leapt)
        note_news();
    return self->has_leapt;
}

static int64_t tell_time(void *into, word size) {
    read_clock();
    if (clock_should_leap()) {
        report->sightings |= SAW_LEAP;
        remark(EVENT_SLEEP, NULL, "a week, in case its loop depends on the time");
        advance_clock(clock_time < FAR_FUTURE ? clock_time + LEAP : clock_time);
    }
    int64_t time = clock_time;
    if (into) {
        note_time_variable(into, size);
        plain_access(into, size, ACCESS_WRITE);
    }
    return time;
}

EXPORT int __wrap_clock_gettime(clockid_t clock, struct timespec *into) {
    ENTER();
    if (!is_clock(clock))
        return with_errno(EINVAL);
    int64_t time = tell_time(into, sizeof *into);
    *into = (struct timespec){time / SECOND, time % SECOND};
    return 0;
}

EXPORT int __wrap_gettimeofday(struct timeval *into) {
    ENTER();
    int64_t time = tell_time(into, sizeof *into);
    if (into)
        *into = (struct timeval){time / SECOND, time % SECOND / 1000};
    return 0;
}

EXPORT time_t __wrap_time(time_t *into) {
    ENTER();
    time_t seconds = tell_time(into, sizeof *into) / SECOND;
    if (into)
        *into = seconds;
    return seconds;
}

EXPORT int __wrap_timespec_get(struct timespec *into, int base) {
    ENTER();
    if (base != TIME_UTC)
        return 0;
    int64_t time = tell_time(into, sizeof *into);
    *into = (struct timespec){time / SECOND, time % SECOND};
    return base;
}

WRAP(clock_t, clock, (void), tell_time(NULL, 0) / (SECOND / CLOCKS_PER_SEC))

EXPORT int __wrap_clock_getres(clockid_t clock, struct timespec *into) {
    ENTER();
    if (is_clock(clock) && into) {
        plain_access(into, sizeof *into, ACCESS_WRITE);
        *into = (struct timespec){0, 1};
    }
    return with_errno(is_clock(clock) ? 0 : EINVAL);
}
