/* What C calls to wait for any of several descriptors. */
#include "descriptors/descriptors.h"

#include <sys/epoll.h>
#include <sys/select.h>

static int64_t in_milliseconds(int timeout) {
    return timeout < 0 ? NO_DEADLINE : timeout ? timeout * MILLISECOND : DO_NOT_WAIT;
}

static int64_t timeout_of(time_t seconds, int64_t nanoseconds) {
    if (seconds < 0 || nanoseconds < 0)
        return BAD_DEADLINE;
    if (seconds >= FAR_FUTURE / SECOND)
        return FAR_FUTURE;
    return seconds || nanoseconds ? seconds * SECOND + nanoseconds : DO_NOT_WAIT;
}

static int64_t fetch_timeout(const struct timespec *given) {
    struct timespec time;
    if (!given)
        return NO_DEADLINE;
    fetch(&time, given, sizeof time);
    return time.tv_nsec >= SECOND ? BAD_DEADLINE : timeout_of(time.tv_sec, time.tv_nsec);
}

static void begin_mask(const sigset_t *mask) {
    self->mask_for_wait = mask ? ~(read_set(mask) & ~BIT_OF(SIGKILL)) : 0;
}

/* A call that found nothing, even at once, lets in a signal that is pending. */
static int end_mask(int result) {
    word mask = self->mask_for_wait;
    self->mask_for_wait = 0;
    if (!mask || result)
        return result;
    signal_point();
    return with_errno(await_with_mask(NULL, ~mask) ? EINTR : 0);
}

static int poll_entries(struct pollfd *given, nfds_t count, int64_t timeout) {
    if (count > FD_SETSIZE || timeout == BAD_DEADLINE)
        return with_errno(EINVAL);
    struct pollfd entries[count + 1];
    fetch(entries, given, count * sizeof *entries);
    int result = REQUEST(CALL_POLL, 0, timeout, false, entries, count * sizeof *entries);
    for (nfds_t i = 0; i < count; i++)
        deliver(&given[i].revents, &(short){result > 0 ? entries[i].revents : 0}, sizeof(short));
    return result;
}

WRAP(int, poll, (struct pollfd * entries, nfds_t count, int timeout),
     poll_entries(entries, count, in_milliseconds(timeout)))
WRAP(int, ppoll, (struct pollfd * entries, nfds_t count, struct timespec *time, void *mask),
     (begin_mask(mask), end_mask(poll_entries(entries, count, fetch_timeout(time)))))

static int select_among(int limit, fd_set *const given[3], int64_t timeout) {
    static const short events[3] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
    if (limit < 0 || timeout == BAD_DEADLINE)
        return with_errno(EINVAL);
    limit = limit < FD_SETSIZE ? limit : FD_SETSIZE;
    word bytes = (limit + 63) / 64 * sizeof(word), count = 0;
    fd_set wanted[3] = {0}, found[3] = {0};
    struct pollfd entries[limit + 1];
    for (int set = 0; set < 3; set++)
        if (given[set])
            fetch(&wanted[set], given[set], bytes);
    for (int number = 0; number < limit; number++) {
        entries[count] = (struct pollfd){number, 0, 0};
        for (int set = 0; set < 3; set++)
            entries[count].events |= FD_ISSET(number, &wanted[set]) ? events[set] : 0;
        count += entries[count].events != 0;
    }
    if (REQUEST(CALL_POLL, 0, timeout, true, entries, count * sizeof *entries) < 0)
        return -1;
    int result = 0;
    for (const struct pollfd *each = entries; each < entries + count; each++) {
        if (each->revents & POLLNVAL)
            return with_errno(EBADF);
        for (int set = 0; set < 3; set++) {
            if (each->revents & events[set] && FD_ISSET(each->fd, &wanted[set])) {
                FD_SET(each->fd, &found[set]);
                result++;
            }
        }
    }
    for (int set = 0; set < 3; set++)
        if (given[set])
            deliver(given[set], &found[set], bytes);
    return result;
}

/* Once in an execution, a thread is so slow to wake that its time runs out after all. For a program
 * that looks at what is left, it may also leave a little, or half. */
static void maybe_overstay(int64_t deadline) {
    static bool has_overstayed;
    const int64_t spare[] = {0, MILLISECOND / 2, SECOND / 2, (deadline - clock_time) / 2};
    const word most = sizeof spare / sizeof *spare;
    point();
    bool is_tried = !has_overstayed && !is_probing && !(plan->features & FEATURE_LATE_TIMEOUTS);
    word ways = is_tried && tries_chances() ? plan->features & FEATURE_DELAYS ? most : 1 : 0;
    word way = by_chance(try_each(1 + ways), 1 + most);
    if (!way || deadline - spare[way - 1] <= clock_time)
        return;
    has_overstayed = true;
    report->sightings |= SAW_DELAY;
    note_news();
    JOURNAL(EVENT_DELAY, 0, deadline - spare[way - 1] - clock_time);
    wait_out(deadline - spare[way - 1]);
}

/* Even a call that never waits takes some time. */
static struct timeval time_left(int64_t timeout, int64_t start) {
    maybe_overstay(timeout < FAR_FUTURE - start ? start + timeout : FAR_FUTURE);
    if (report->thread_count > 1 && clock_time - time_ticked > START_TIME)
        need_feature(FEATURE_CLOCK);
    touch_clock(false);
    int64_t left = timeout - (clock_time - start) - MICROSECOND;
    return left > 0 ? (struct timeval){left / SECOND, left % SECOND / MICROSECOND}
                    : (struct timeval){0};
}

/* Linux leaves the time that is left in `given`. */
EXPORT int __wrap_select(int limit, fd_set *reads, fd_set *writes, fd_set *errors,
                         struct timeval *given) {
    ENTER();
    struct timeval time = {0};
    self->time_left.place = NULL;
    if (given)
        fetch(&time, given, sizeof time);
    int64_t timeout = given ? timeout_of(time.tv_sec, time.tv_usec * MICROSECOND) : NO_DEADLINE;
    if (timeout > 0)
        touch_clock(false);
    int64_t start = clock_time;
    int result = select_among(limit, (fd_set *[]){reads, writes, errors}, timeout);
    if (timeout > 0)
        time = result ? time_left(timeout, start) : (struct timeval){0};
    if (given)
        deliver(given, &time, sizeof time);
    if (timeout > 0 && result && !(plan->features & FEATURE_LATE_TIMEOUTS))
        self->time_left = (struct time_left){given, time};
    return result;
}

WRAP(int, pselect,
     (int limit, fd_set *reads, fd_set *writes, fd_set *errors, struct timespec *time, void *mask),
     (begin_mask(mask),
      end_mask(select_among(limit, (fd_set *[]){reads, writes, errors}, fetch_timeout(time)))))

WRAP(int, epoll_create1, (int flags), REQUEST(CALL_EPOLL, .a = flags))
WRAP(int, epoll_create, (int size), size > 0 ? REQUEST(CALL_EPOLL, .a = 0) : with_errno(EINVAL))

EXPORT int __wrap_epoll_ctl(int epoll, int operation, int number, struct epoll_event *given) {
    ENTER();
    struct epoll_event event = {0};
    if (operation != EPOLL_CTL_DEL)
        fetch(&event, given, sizeof event);
    return REQUEST(CALL_EPOLL_CONTROL, epoll, operation, number, &event, sizeof event);
}

static int await_events(int epoll, struct epoll_event *into, int most, int timeout) {
    struct epoll_event events[MAX_NUMBERS];
    word size = (most < 0 ? 0 : most < MAX_NUMBERS ? most : MAX_NUMBERS) * sizeof *events;
    int count = REQUEST(CALL_EPOLL_WAIT, epoll, in_milliseconds(timeout), 0, events, size);
    if (count > 0)
        deliver(into, events, count * sizeof *events);
    return count;
}

WRAP(int, epoll_wait, (int epoll, struct epoll_event *into, int most, int timeout),
     await_events(epoll, into, most, timeout))
WRAP(int, epoll_pwait, (int epoll, struct epoll_event *into, int most, int timeout, void *mask),
     (begin_mask(mask), end_mask(await_events(epoll, into, most, timeout))))
