/* Random numbers. They are glibc's own sequences, and the generators are shared by all threads. */
#include "libc/libc.h"

/* Each real run would draw other numbers, and there are too many sequences to try. */
static void check_seed(uint32_t seed) {
    enum { NEAR = 1 << 12 }; /* as when each thread adds its number */
    int64_t now = clock_time + WALL_CLOCK_LEAD, seconds = now / SECOND;
    const uint32_t varying[] = {seconds, seconds ^ process_id, seconds + process_id, process_id};
    bool varies =
        seed == (uint32_t)now || seed == now % SECOND || seed == now % SECOND / MICROSECOND;
    for (size_t i = 0; i < sizeof varying / sizeof *varying; i++)
        varies |= seed - varying[i] + NEAR < 2 * NEAR;
    if (varies)
        doubt("needs a constant seed for a pass to cover its random numbers, but takes one from "
              "the clock or the process id");
}

static struct random_data *generator_of_rand(void) {
    static struct random_data generator;
    static int32_t state[32];
    report->sightings |= SAW_RANDOM;
    pass_libc_lock(KEY_RAND);
    use_hidden_state(&generator, ACCESS_WRITE);
    if (!generator.state)
        initstate_r(1, (char *)state, sizeof state, &generator);
    return &generator;
}

EXPORT long __wrap_random(void) {
    ENTER();
    int32_t number;
    random_r(generator_of_rand(), &number);
    return number;
}
WRAP(void, srandom, (unsigned seed), (void)(check_seed(seed), srandom_r(seed, generator_of_rand())))
ALIAS(rand, random)
ALIAS(srand, srandom)

/* This one has no lock, so two threads that race can both draw from the same state. */
static struct drand48_data generator_of_rand48;

static struct drand48_data begin_draw(void) {
    report->sightings |= SAW_RANDOM;
    bool has_raced = use_unlocked_state(KEY_RAND48);
    struct drand48_data found = generator_of_rand48;
    if (by_chance(has_raced, 2)) {
        point();
        touch_memory(KEY_RAND48, 1, true);
    }
    return found;
}

#define DRAW(type, name)                                                                           \
    EXPORT type __wrap_##name(void) {                                                              \
        ENTER();                                                                                   \
        type number;                                                                               \
        generator_of_rand48 = begin_draw();                                                        \
        name##_r(&generator_of_rand48, &number);                                                   \
        return number;                                                                             \
    }

DRAW(double, drand48)
DRAW(long, lrand48)
DRAW(long, mrand48)

EXPORT void __wrap_srand48(long seed) {
    ENTER();
    check_seed(seed);
    use_unlocked_state(KEY_RAND48);
    srand48_r(seed, &generator_of_rand48);
}

MODEL(int, rand_r, (unsigned *seed), report->sightings |= SAW_RANDOM; READS(seed, sizeof *seed);
      check_seed(*seed); WRITES(seed, sizeof *seed), rand_r(seed))
