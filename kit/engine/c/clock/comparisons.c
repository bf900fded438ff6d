/* Finds the comparisons that a delay decides, and the length at which each would go the other way.
 *
 * No hook follows a reading through the program's sums. But the virtual clock is exact, so a number
 * that moves with it is known by its value. To take some other number for one costs only executions.
 */
#include "clock/clock.h"

#define NOISE (5 * MICROSECOND)
#define fabs __builtin_fabs
enum { READINGS = 64, SIGHTS = 1 << 14, DIALS = 256, UNITS = 7 };
static const double units[UNITS] = {SECOND,      MILLISECOND,   MICROSECOND,   1,
                                    60 * SECOND, 3600 * SECOND, 86400 * SECOND};

/* The first ones and the latest. */
static struct readings {
    word count;
    int64_t times[READINGS];
} before, after;
static int64_t delay;

/* These outlast an execution. */
static struct lore {
    /* The operands that were met, by a hash. One that is the same after two delays is no time. */
    struct sight {
        word key;
        int64_t delay;
        bool stands_still;
    } sights[SIGHTS];
    /* A number that is (time - zero) / unit, such as what is left of a timeout. */
    struct dial {
        int64_t zero;
        double unit;
    } dials[DIALS];
    word dial_count;
} *lore;

void reserve_comparisons(void) {
    lore = reserve_shared(sizeof *lore);
}

void note_reading(int64_t time) {
    struct readings *list = delay ? &after : &before;
    word index = list->count++;
    list->times[index < READINGS ? index : READINGS / 2 + index % (READINGS / 2)] = time;
}

void note_delay(int64_t length) {
    delay = delay ? NOT_FOLLOWED : length;
}

#define FOR_EACH_READING(time, list)                                                               \
    for (const int64_t *time = (list).times;                                                       \
         time < (list).times + ((list).count < READINGS ? (list).count : READINGS); time++)

static word bits_of(double number) {
    word bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static bool stands_still(word site, word side, double number) {
    word key = mix(mix(site, side), bits_of(number));
    struct sight *sight = &lore->sights[key % SIGHTS];
    if (sight->key != key)
        *sight = (struct sight){key, delay, false};
    return sight->stands_still |= sight->delay != delay;
}

static bool is_whole(double number) {
    return fabs(number) > 1e18 || number == (int64_t)number;
}

static double step_of(double number, double unit) {
    return is_whole(number) ? fabs(unit) : 0;
}

static bool shows(double number, double unit, double time) {
    double slack = NOISE + step_of(number, unit) + (number == (float)number) * fabs(time) / 1e7;
    return fabs(number * unit - time) < slack;
}

/* Each of these gives the reading from which the number was made, or 0. */
static int64_t among(const struct readings *list, double number, struct dial dial) {
    FOR_EACH_READING(time, *list) {
        if (shows(number, dial.unit, *time - dial.zero))
            return *time;
    }
    return 0;
}

static int64_t as_elapsed(double number, double unit) {
    double span = number * unit, step = NOISE + step_of(number, unit);
    if (span < delay * 0.99 - step || span > (clock_time - START_TIME) * 1.01 + step ||
        (is_whole(number) && fabs(number) < 2))
        return 0;
    FOR_EACH_READING(start, before) {
        int64_t time = among(&after, number, (struct dial){*start, unit});
        if (time)
            return time;
    }
    return 0;
}

/* A deadline that is set after the delay moves with it, and so decides nothing. */
static int64_t as_time_of_day(double number, double unit, double other, bool is_other_still) {
    bool is_past = other * unit < after.times[0] - delay / 2;
    struct dial clock = {0, unit};
    if (is_other_still || is_past)
        return among(&after, number, clock);
    return 0;
}

/* As in `stamp < now - age`, where only the other side is a reading. */
static int64_t as_cut_off(double number, double unit, double other) {
    struct dial clock = {0, unit};
    bool is_stamp = among(&before, other, clock) && !among(&before, number, clock);
    return is_stamp && fabs(number - other) * unit < YEAR ? after.times[0] : 0;
}

/* The number with two digits that is very near to it, or 0. */
static double as_round(double number) {
    double scale = 1;
    while (number / scale >= 100)
        scale *= 10;
    while (number / scale < 10)
        scale /= 10;
    double rounded = (int)(number / scale + 0.5) * scale;
    return fabs(rounded / number - 1) < 0.001 ? rounded : 0;
}

/* After a week, a time is about that long in some unit, or at some round rate. */
static double unit_by_size(double number) {
    double size = fabs(number), unit = delay / size;
    for (int i = 0; i < UNITS; i++)
        if (fabs(units[i] / unit - 1) < 0.15 && (size > 1000 || !is_whole(number)))
            return units[i];
    if (size < 100 || size > 1e18)
        return 0;
    double rate = as_round(SECOND / unit);
    return rate ? SECOND / rate : as_round(unit);
}

static void learn_dial(word site, double number, double other) {
    double unit = unit_by_size(number);
    if (!unit || fabs(number) < fabs(other) / 1000)
        return;
    if (lore->dial_count == DIALS) {
        doubt_lengths(site);
        return;
    }
    int64_t now = after.times[(after.count < READINGS ? after.count : READINGS) - 1];
    lore->dials[lore->dial_count++] =
        (struct dial){now - (int64_t)(fabs(number) * unit), number < 0 ? -unit : unit};
    exchange->lengths.has_news = true; /* the shorter delays went by without it */
}

static void cut(word site, word question, double number, double other, double unit, int64_t time) {
    double change = (other - number) * unit, step = is_whole(other) ? step_of(number, unit) : 0;
    try_other_side(delay, (struct threshold){delay + change, time + change, step, question, site});
}

static bool follow_known(word site, double number, double other, bool is_other_still) {
    int64_t time;
    for (int i = 0; i < UNITS; i++) {
        double unit = units[i], either_way = number < 0 ? -unit : unit;
        if ((time = as_elapsed(number, either_way)))
            cut(site, mix(site, bits_of(other)), number, other, either_way, time);
        else if (unit > SECOND)
            continue;
        else if ((time = as_time_of_day(number, unit, other, is_other_still)))
            cut(site, site, number, other, unit, time);
        else if (among(&after, number, (struct dial){0, unit}))
            return true;
        else if ((time = as_cut_off(number, unit, other)))
            cut(site, site, number, other, unit, time);
        if (time)
            return true;
    }
    for (word i = 0; i < lore->dial_count; i++) {
        struct dial dial = lore->dials[i];
        if (!(time = among(&after, number, dial)))
            continue;
        cut(site, mix(site, bits_of(other)), number, other, dial.unit, time);
        if (!(site & PYTHON_SITE) && is_whole(number)) /* gcc tests a range by `x - low <= size` */
            cut(site, mix(site, 0), number, 0, dial.unit, time);
        return true;
    }
    return false;
}

static void follow(word site, double number, double other, bool is_other_still) {
    if (follow_known(site, number, other, is_other_still) || delay < LEAP || delay > LEAP + SECOND)
        return;
    learn_dial(site, number, other);
    follow_known(site, number, other, is_other_still);
}

void note_comparison(word site, double left, double right) {
    if (delay == NOT_FOLLOWED || !before.count || !(fabs(left) + fabs(right) < 1e19))
        return;
    bool is_left_still = stands_still(site, 0, left), is_right_still = stands_still(site, 1, right);
    if (after.count && !is_left_still && left)
        follow(site, left, right, is_right_still);
    if (after.count && !is_right_still && right)
        follow(site, right, left, is_left_still);
}

/* What -fsanitize-coverage=trace-cmp calls. Only a program that reads the clock is built so. */
#define SITE ((word)__builtin_return_address(0) - 1 - library.base)
#define COMPARISON(name, type)                                                                     \
    EXPORT void __sanitizer_cov_trace_##name(type left, type right) {                              \
        note_comparison(SITE, left, right);                                                        \
    }
#define COMPARISONS(bytes, type) COMPARISON(cmp##bytes, type) COMPARISON(const_cmp##bytes, type)

COMPARISONS(1, int8_t)
COMPARISONS(2, int16_t)
COMPARISONS(4, int32_t)
COMPARISONS(8, int64_t)
COMPARISON(cmpf, float)
COMPARISON(cmpd, double)

/* The cases follow their count and their width. */
EXPORT void __sanitizer_cov_trace_switch(int64_t value, const int64_t *cases) {
    for (int64_t i = 0; i < cases[0]; i++)
        note_comparison(SITE, value, cases[2 + i]);
}

/* clang hooks no comparison unless it may also call these. */
EXPORT void __sanitizer_cov_trace_pc_guard(void) {
}

EXPORT void __sanitizer_cov_trace_pc_guard_init(void) {
}
