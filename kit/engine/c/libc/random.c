/* Random numbers. They are glibc's own sequences, and the generators are shared by all threads. */
#include "libc/libc.h"

static void use_generator(const void *generator) {
    report->sightings |= SAW_RANDOM;
    use_hidden_state(generator, ACCESS_WRITE);
}

static struct random_data *generator_of_rand(void) {
    static struct random_data generator;
    static int32_t state[32];
    use_generator(&generator);
    if (!generator.state)
        initstate_r(1, (char *)state, sizeof state, &generator);
    return &generator;
}

static struct drand48_data *generator_of_rand48(void) {
    static struct drand48_data generator;
    use_generator(&generator);
    return &generator;
}

#define DRAW(name, type, generator)                                                                \
    EXPORT __typeof__(name()) __wrap_##name(void) {                                                \
        ENTER();                                                                                   \
        type number;                                                                               \
        name##_r(generator(), &number);                                                            \
        return number;                                                                             \
    }
#define SEED(name, type, generator)                                                                \
    EXPORT void __wrap_##name(type seed) {                                                         \
        ENTER();                                                                                   \
        name##_r(seed, generator());                                                               \
    }

DRAW(random, int32_t, generator_of_rand)
SEED(srandom, unsigned, generator_of_rand)
ALIAS(rand, random)
ALIAS(srand, srandom)
DRAW(drand48, double, generator_of_rand48)
DRAW(lrand48, long, generator_of_rand48)
DRAW(mrand48, long, generator_of_rand48)
SEED(srand48, long, generator_of_rand48)

MODEL(int, rand_r, (unsigned *seed), report->sightings |= SAW_RANDOM; READS(seed, sizeof *seed);
      WRITES(seed, sizeof *seed), rand_r(seed))
