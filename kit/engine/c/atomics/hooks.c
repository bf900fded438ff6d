/* The hooks that the compiler puts in the place of atomic operations and fences. */
#include "atomics/atomics.h"

enum { ORDER_BITS = 0x7fff };

typedef unsigned __int128 uint128_t;

/* From `begin` to `end`, memory holds the store that was chosen, so the rest need not know. */
struct underway {
    struct attempt attempt;
    struct store *source;
    bool adds_fence;
};

static struct underway begin_with(const volatile void *address, word size, struct attempt attempt) {
    point();
    check_memory((word)address, size, ACCESS_READ, true);
    (void)*(const volatile char *)address; /* crash here, before anything is half recorded */
    attempt.thread = self;
    attempt.variable = variable_at((word)address, size);
    attempt.order &= ORDER_BITS;
    attempt.failure_order &= ORDER_BITS;
    bool adds_fence = strengthen(&attempt);
    struct store *source = choose_store(&attempt);
    if (source->newer)
        memcpy((void *)address, source->value, size);
    return (struct underway){resolved(attempt, source), source, adds_fence};
}

static struct underway begin(const volatile void *address, word size, enum operation operation,
                             int order) {
    return begin_with(address, size, (struct attempt){.operation = operation, .order = order});
}

static void load(const struct underway *now) {
    const struct variable *variable = now->attempt.variable;
    record_read(&now->attempt, now->source);
    observe(variable->address, variable->size, ACCESS_READ | ACCESS_ATOMIC, true);
}

static void store(const struct underway *now, const void *value) {
    const struct variable *variable = now->attempt.variable;
    word offset = observe(variable->address, variable->size, ACCESS_WRITE | ACCESS_ATOMIC, true);
    memcpy((void *)variable->address, value, variable->size);
    finish_write();
    record_write(&now->attempt, now->source, offset);
}

static void end(const struct underway *now) {
    const struct variable *variable = now->attempt.variable;
    if (memcmp((void *)variable->address, variable->newest->value, variable->size) != 0)
        memcpy((void *)variable->address, variable->newest->value, variable->size);
    if (now->adds_fence)
        record_fence(__ATOMIC_SEQ_CST);
    journal_histories();
}

static void load_into(void *seen, const volatile void *address, word size, int order) {
    struct underway now = begin(address, size, OPERATION_LOAD, order);
    load(&now);
    memcpy(seen, now.source->value, size);
    end(&now);
}

static void store_from(const void *value, volatile void *address, word size, int order) {
    struct underway now = begin(address, size, OPERATION_STORE, order);
    store(&now, value);
    end(&now);
}

/* Returns whether it stored `value`. If not, `seen` gets what it found. */
static bool exchange_if(volatile void *address, word size, void *seen, const void *value, int order,
                        int failure_order, bool is_weak) {
    struct underway now = begin_with(
        address, size, (struct attempt){NULL, NULL, OPERATION_UPDATE, order, failure_order, seen});
    bool succeeds = now.attempt.operation == OPERATION_UPDATE;
    if (is_weak)
        report->sightings |= SAW_WEAK_EXCHANGE;
    if (succeeds && is_weak && !now.source->newer && fails_spuriously()) {
        remark(EVENT_FIND_BUSY, (void *)address, "a weak compare-exchange fails spuriously");
        now.attempt.order = now.attempt.failure_order;
        succeeds = false;
    }
    load(&now);
    memcpy(seen, now.source->value, size);
    if (succeeds)
        store(&now, value);
    end(&now);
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

#define ARGUMENTS(address, value, order)                                                           \
    mix(mix(mix((word)(address), (word)(value)), (uint128_t)(value) >> 64), order)

#define UPDATE(bits, name, result)                                                                 \
    EXPORT uint##bits##_t __tsan_atomic##bits##_##name(volatile uint##bits##_t *address,           \
                                                       uint##bits##_t value, int order) {          \
        ENTER_WITH(ARGUMENTS(address, value, order));                                              \
        struct underway now = begin(address, sizeof value, OPERATION_UPDATE, order);               \
        load(&now);                                                                                \
        uint##bits##_t old = *address, updated = (result);                                         \
        store(&now, &updated);                                                                     \
        end(&now);                                                                                 \
        return old;                                                                                \
    }

#define COMPARE_EXCHANGE(bits, name, is_weak)                                                      \
    EXPORT int __tsan_atomic##bits##_compare_exchange_##name(                                      \
        volatile uint##bits##_t *address, uint##bits##_t *expected, uint##bits##_t value,          \
        int order, int failure_order) {                                                            \
        ENTER_WITH(mix(mix(ARGUMENTS(address, value, order), (word)expected), failure_order));     \
        return compare_exchange(address, sizeof value, expected, &value, order, failure_order,     \
                                is_weak);                                                          \
    }

#define ATOMICS(bits)                                                                              \
    EXPORT uint##bits##_t __tsan_atomic##bits##_load(const volatile uint##bits##_t *address,       \
                                                     int order) {                                  \
        ENTER_WITH(ARGUMENTS(address, 0, order));                                                  \
        uint##bits##_t seen;                                                                       \
        load_into(&seen, address, sizeof seen, order);                                             \
        return seen;                                                                               \
    }                                                                                              \
    EXPORT void __tsan_atomic##bits##_store(volatile uint##bits##_t *address,                      \
                                            uint##bits##_t value, int order) {                     \
        ENTER_WITH(ARGUMENTS(address, value, order));                                              \
        store_from(&value, address, sizeof value, order);                                          \
    }                                                                                              \
    EXPORT uint##bits##_t __tsan_atomic##bits##_compare_exchange_val(                              \
        volatile uint##bits##_t *address, uint##bits##_t expected, uint##bits##_t value,           \
        int order, int failure_order) {                                                            \
        ENTER_WITH(mix(ARGUMENTS(address, value, order), ARGUMENTS(0, expected, failure_order)));  \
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
    ENTER_STATELESS();
    char seen[size];
    load_into(seen, address, size, order);
    copy_out(into, seen, size);
}

EXPORT void __wrap___atomic_store(size_t size, void *address, const void *from, int order) {
    ENTER_STATELESS();
    char value[size];
    copy_in(value, from, size);
    store_from(value, address, size, order);
}

EXPORT void __wrap___atomic_exchange(size_t size, void *address, const void *from, void *into,
                                     int order) {
    ENTER_STATELESS();
    char value[size], seen[size];
    copy_in(value, from, size);
    struct underway now = begin(address, size, OPERATION_UPDATE, order);
    load(&now);
    memcpy(seen, address, size);
    store(&now, value);
    end(&now);
    copy_out(into, seen, size);
}

EXPORT bool __wrap___atomic_compare_exchange(size_t size, void *address, void *expected,
                                             const void *from, int order, int failure_order) {
    ENTER_STATELESS();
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
    ENTER_STATELESS();
    record_fence(order & ORDER_BITS);
    journal_histories();
}

/* See barriers.h. */
EXPORT void __kit_full_barrier(void) {
    ENTER_STATELESS();
    record_fence(__ATOMIC_SEQ_CST);
}

EXPORT void __tsan_atomic_signal_fence(void) {}
