/* C11 atomics. Values follow sequential consistency; race detection follows the declared orders. */
#include "memory/memory.h"

enum { ORDER_BITS = 0x7fff };

typedef unsigned __int128 uint128_t;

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
    check_memory((word)address, size, ACCESS_READ, true);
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

/* Returns whether it stored `value`. If not, `seen` gets what it found. */
static bool exchange_if(volatile void *address, word size, void *seen, const void *value, int order,
                        int failure_order, bool is_weak) {
    begin(address, size, order);
    bool succeeds = memcmp((void *)address, seen, size) == 0;
    if (is_weak)
        report->sightings |= SAW_WEAK_EXCHANGE;
    if (succeeds && is_weak && fails_spuriously()) {
        remark(EVENT_FIND_BUSY, (void *)address, "a weak compare-exchange fails spuriously");
        succeeds = false;
    }
    load(address, size, succeeds ? order : failure_order);
    memcpy(seen, (void *)address, size);
    if (succeeds) {
        store(address, size, order, true);
        memcpy((void *)address, value, size);
    }
    return succeeds;
}

static void copy_in(void *to, const void *from, word size) {
    plain_access(from, size, ACCESS_READ);
    memcpy(to, from, size);
}

static void copy_out(void *to, const void *from, word size) {
    plain_access(to, size, ACCESS_WRITE);
    memcpy(to, from, size);
}

static bool compare_exchange(volatile void *address, word size, void *expected, const void *value,
                             int order, int failure_order, bool is_weak) {
    char seen[size];
    copy_in(seen, expected, size);
    bool succeeds = exchange_if(address, size, seen, value, order, failure_order, is_weak);
    if (!succeeds)
        copy_out(expected, seen, size);
    return succeeds;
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

#define COMPARE_EXCHANGE(bits, name, is_weak)                                                      \
    EXPORT int __tsan_atomic##bits##_compare_exchange_##name(                                      \
        volatile uint##bits##_t *address, uint##bits##_t *expected, uint##bits##_t value,          \
        int order, int failure_order) {                                                            \
        ENTER();                                                                                   \
        return compare_exchange(address, sizeof value, expected, &value, order, failure_order,     \
                                is_weak);                                                          \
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
    EXPORT uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                              \
        volatile uint##bits##_t *address, uint##bits##_t expected, uint##bits##_t value,           \
        int order, int failure_order) {                                                            \
        ENTER();                                                                                   \
        exchange_if(address, sizeof value, &expected, &value, order, failure_order, false);        \
        return expected;                                                                           \
    }                                                                                              \
    COMPARE_EXCHANGE(bits, strong, false)                                                          \
    COMPARE_EXCHANGE(bits, weak, true)                                                             \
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
ATOMICS(128)

/* For an object of any other size, the compiler calls libatomic. */
EXPORT void __wrap___atomic_load(size_t size, void *address, void *into, int order) {
    ENTER();
    char seen[size];
    begin(address, size, order);
    load(address, size, order);
    copy_out(into, memcpy(seen, address, size), size);
}

EXPORT void __wrap___atomic_store(size_t size, void *address, const void *from, int order) {
    ENTER();
    char value[size];
    copy_in(value, from, size);
    begin(address, size, order);
    store(address, size, order, false);
    memcpy(address, value, size);
}

EXPORT void __wrap___atomic_exchange(size_t size, void *address, const void *from, void *into,
                                     int order) {
    ENTER();
    char value[size], seen[size];
    copy_in(value, from, size);
    begin(address, size, order);
    load(address, size, order);
    memcpy(seen, address, size);
    store(address, size, order, true);
    memcpy(address, value, size);
    copy_out(into, seen, size);
}

EXPORT bool __wrap___atomic_compare_exchange(size_t size, void *address, void *expected,
                                             const void *from, int order, int failure_order) {
    ENTER();
    char value[size];
    copy_in(value, from, size);
    return compare_exchange(address, size, expected, value, order, failure_order, false);
}

EXPORT bool __wrap___atomic_is_lock_free(size_t size) {
    return size <= sizeof(word) && !(size & (size - 1));
}

/* Follows arithmetic on an atomic float, to raise flags that nothing here can read. */
EXPORT void __wrap___atomic_feraiseexcept(void) {}

EXPORT void __tsan_atomic_thread_fence(int order) {
    ENTER();
    if (acquires(order))
        acquire(self->seen_relaxed);
    if (releases(order))
        release(&self->fenced);
}

EXPORT void __tsan_atomic_signal_fence(void) {}
