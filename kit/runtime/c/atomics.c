/* C11 atomics. Values follow sequential consistency; race detection follows the declared orders. */
#include "runtime.h"

enum { ORDER_BITS = 0x7fff };

static struct map published;

static bool acquires(int order) {
    order &= ORDER_BITS;
    return order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE;
}

static bool releases(int order) {
    return (order & ORDER_BITS) >= __ATOMIC_RELEASE;
}

static void begin(const volatile void *address, word size, int order) {
    if ((order & ORDER_BITS) != __ATOMIC_SEQ_CST)
        report->sightings |= SAW_WEAK_ORDER;
    point();
    check_block((word)address, size, ACCESS_READ, true);
}

static void load(const volatile void *address, word size, int order) {
    struct vector_clock **clock = map_entry(&published, (word)address, sizeof *clock);
    if (acquires(order))
        acquire(*clock);
    else
        join_clock(&self->seen_relaxed, *clock);
    observe((word)address, size, ACCESS_READ | ACCESS_ATOMIC, true);
}

/* A read-modify-write carries on what the last store published, and a plain store replaces it. */
static void store(volatile void *address, word size, int order, bool is_update) {
    observe((word)address, size, ACCESS_WRITE | ACCESS_ATOMIC, true);
    struct vector_clock **clock = map_entry(&published, (word)address, sizeof *clock);
    if (*clock && !is_update)
        memset(*clock, 0, sizeof **clock);
    if (releases(order))
        release(clock);
    else
        join_clock(clock, self->fenced);
}

#define UPDATE(bits, name, result)                                                                 \
    EXPORT uint##bits##_t __tsan_atomic##bits##_##name(volatile uint##bits##_t *address,           \
                                                       uint##bits##_t value, int order) {          \
        ENTER();                                                                                   \
        begin(address, sizeof value, order);                                                       \
        load(address, sizeof value, order);                                                        \
        store(address, sizeof value, order, true);                                                 \
        uint##bits##_t old = *address;                                                             \
        *address = (result);                                                                       \
        return old;                                                                                \
    }

#define COMPARE_EXCHANGE(bits, name, sighting)                                                     \
    EXPORT int __tsan_atomic##bits##_compare_exchange_##name(                                      \
        volatile uint##bits##_t *address, uint##bits##_t *expected, uint##bits##_t value,          \
        int order, int failure_order) {                                                            \
        ENTER();                                                                                   \
        report->sightings |= (sighting);                                                           \
        plain_access(expected, sizeof value, ACCESS_READ);                                         \
        uint##bits##_t wanted = *expected;                                                         \
        uint##bits##_t old = exchange_if##bits(address, wanted, value, order, failure_order);      \
        if (old != wanted) {                                                                       \
            plain_access(expected, sizeof value, ACCESS_WRITE);                                    \
            *expected = old;                                                                       \
        }                                                                                          \
        return old == wanted;                                                                      \
    }

#define ATOMICS(bits)                                                                              \
    EXPORT uint##bits##_t __tsan_atomic##bits##_load(const volatile uint##bits##_t *address,       \
                                                     int order) {                                  \
        ENTER();                                                                                   \
        begin(address, sizeof *address, order);                                                    \
        load(address, sizeof *address, order);                                                     \
        return *address;                                                                           \
    }                                                                                              \
    EXPORT void __tsan_atomic##bits##_store(volatile uint##bits##_t *address,                      \
                                            uint##bits##_t value, int order) {                     \
        ENTER();                                                                                   \
        begin(address, sizeof value, order);                                                       \
        store(address, sizeof value, order, false);                                                \
        *address = value;                                                                          \
    }                                                                                              \
    static uint##bits##_t exchange_if##bits(volatile uint##bits##_t *address,                      \
                                            uint##bits##_t expected, uint##bits##_t value,         \
                                            int order, int failure_order) {                        \
        begin(address, sizeof value, order);                                                       \
        uint##bits##_t old = *address;                                                             \
        load(address, sizeof value, old == expected ? order : failure_order);                      \
        if (old == expected) {                                                                     \
            store(address, sizeof value, order, true);                                             \
            *address = value;                                                                      \
        }                                                                                          \
        return old;                                                                                \
    }                                                                                              \
    EXPORT uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                              \
        volatile uint##bits##_t *address, uint##bits##_t expected, uint##bits##_t value,           \
        int order, int failure_order) {                                                            \
        ENTER();                                                                                   \
        return exchange_if##bits(address, expected, value, order, failure_order);                  \
    }                                                                                              \
    COMPARE_EXCHANGE(bits, strong, 0)                                                              \
    COMPARE_EXCHANGE(bits, weak, SAW_WEAK_EXCHANGE)                                                \
    UPDATE(bits, exchange, value)                                                                  \
    UPDATE(bits, fetch_add, old + value)                                                           \
    UPDATE(bits, fetch_sub, old - value)                                                           \
    UPDATE(bits, fetch_and, (old & value))                                                         \
    UPDATE(bits, fetch_or, old | value)                                                            \
    UPDATE(bits, fetch_xor, old ^ value)                                                           \
    UPDATE(bits, fetch_nand, ~(old & value))

ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)

EXPORT void __tsan_atomic_thread_fence(int order) {
    ENTER();
    if (acquires(order))
        acquire(self->seen_relaxed);
    if (releases(order))
        release(&self->fenced);
}

EXPORT void __tsan_atomic_signal_fence(void) {}
