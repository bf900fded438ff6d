/* Finds the comparisons that a delay decides, and the length at which each would go the other way.
 *
 * No hook follows a reading through the program's sums. But the virtual clock is exact, so a number
 * that moves with it is known by its value. To take some other number for one costs only
 * executions.
 */
#include "clock/clock.h"

#define NOISE (5 * MICROSECOND)
#define fabs __builtin_fabs
enum { READINGS = 64, SIGHTS = 1 << 16, DIALS = 256, UNITS = 7 };
enum { RUNS = 128, MOST_CHANGES = 32 };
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
    exchange->lengths.has_new_dial = true; /* the shorter delays went by without it */
}

/* How a number moves with the clock. */
struct motion {
    int64_t time; /* the reading that it was made from, or 0 if it is not known to move */
    double unit;
    enum { DURATION, TIME_OF_DAY, DIAL, WITH_ITS_LIMIT } kind;
};

static struct motion motion_of(double number, double other, bool is_other_still) {
    int64_t time;
    for (int i = 0; i < UNITS; i++) {
        double unit = units[i], either_way = number < 0 ? -unit : unit;
        if ((time = as_elapsed(number, either_way)))
            return (struct motion){time, either_way, DURATION};
        if (unit > SECOND)
            continue;
        /* A deadline that is set after the delay moves with it, and so decides nothing. */
        bool is_fixed = is_other_still || other * unit < after.times[0] - delay / 2;
        if ((time = among(&after, number, (struct dial){0, unit})))
            return (struct motion){time, unit, is_fixed ? TIME_OF_DAY : WITH_ITS_LIMIT};
        if ((time = as_cut_off(number, unit, other)))
            return (struct motion){time, unit, TIME_OF_DAY};
    }
    for (word i = 0; i < lore->dial_count; i++)
        if ((time = among(&after, number, lore->dials[i])))
            return (struct motion){time, lore->dials[i].unit, DIAL};
    return (struct motion){0};
}

static struct motion learn_motion(word site, double number, double other, bool is_other_still) {
    struct motion motion = motion_of(number, other, is_other_still);
    bool is_week = LEAP <= delay && delay <= LEAP + SECOND;
    if (motion.time || !is_week)
        return motion;
    learn_dial(site, number, other);
    return motion_of(number, other, is_other_still);
}

static void cut(word site, struct motion motion, double number, double other) {
    double change = (other - number) * motion.unit;
    double step = is_whole(other) ? step_of(number, motion.unit) : 0;
    word question = motion.kind == TIME_OF_DAY ? site : mix(site, bits_of(other));
    try_other_side(delay,
                   (struct threshold){delay + change, motion.time + change, step, question, site});
}

/* A loop's counter, or its data, would soon pass through some number that looks like a time. */
static bool is_counting(word site, word side, double number) {
    static struct run {
        word site, readings, changes;
        double number;
    } runs[RUNS][2];
    struct run *run = &runs[mix(site, 0) % RUNS][side];
    word readings = before.count + after.count;
    if (run->site != site || run->readings != readings)
        *run = (struct run){site, readings, 0, number};
    bool is_by_one = fabs(number - run->number) == 1;
    run->changes += number != run->number;
    run->number = number;
    return is_by_one || run->changes > MOST_CHANGES;
}

void note_comparison(word site, double left, double right) {
    if (delay == NOT_FOLLOWED || !before.count || !(fabs(left) + fabs(right) < 1e19))
        return;
    const double operands[2] = {left, right};
    bool is_still[2];
    for (int side = 0; side < 2; side++)
        is_still[side] =
            is_counting(site, side, operands[side]) || stands_still(site, side, operands[side]);
    struct motion motions[2] = {0};
    for (int side = 0; side < 2 && after.count; side++)
        if (!is_still[side] && operands[side])
            motions[side] = learn_motion(site, operands[side], operands[!side], is_still[!side]);
    int side = !motions[0].time;
    struct motion motion = motions[side];
    if (!motion.time || motions[!side].time || motion.kind == WITH_ITS_LIMIT)
        return;
    cut(site, motion, operands[side], operands[!side]);
    /* gcc tests a range by an unsigned `x - low <= size`, which also turns at 0. */
    if (motion.kind == DIAL && !(site & PYTHON_SITE) && is_whole(operands[side]))
        cut(site, motion, operands[side], 0);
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
EXPORT void __sanitizer_cov_trace_pc_guard(void) {}

EXPORT void __sanitizer_cov_trace_pc_guard_init(void) {}
