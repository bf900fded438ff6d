/* The hooks that the compiler puts before plain accesses. */
#include "memory/memory.h"

enum { SMALL_ACCESS = 64, MAX_SCANNED_BYTES = 4096 };

/* Any word that an access covers may be a pointer. Small numbers are not, and are the most usual.
 */
#define FOR_EACH_POINTER(slot, address, size)                                                      \
    for (const word *slot = (const word *)(((address) + 7) & -8);                                  \
         (word)(slot + 1) <= (address) + (size) && (word)slot < (address) + MAX_SCANNED_BYTES;     \
         slot++)                                                                                   \
        if (*slot >> 20)

/* The store whose hook came last. */
static __thread __attribute__((tls_model("initial-exec"))) struct {
    word address, size, journal_offset;
    bool is_touch;
    char before[SMALL_ACCESS];
} last_write;

static bool write_has_landed(void) {
    return last_write.size > SMALL_ACCESS ||
           memcmp(last_write.before, (void *)last_write.address, last_write.size) != 0;
}

void finish_write(void) {
    if (!last_write.size)
        return;
    if (write_has_landed()) {
        note_change(last_write.address, last_write.size);
        journal_written_value(last_write.journal_offset, last_write.address, last_write.size);
    } else {
        /* Storing what is already there is idle only until another thread changes it. */
        watch_memory(last_write.address, last_write.size);
    }
    FOR_EACH_POINTER(slot, last_write.address, last_write.size) {
        note_stored_pointer((word)slot, *slot);
        note_stored_address(slot);
        keep_loan(*slot);
    }
    last_write.size = 0;
}

static void expect_write(word address, word size, word journal_offset, bool is_touch) {
    finish_write();
    if (size <= SMALL_ACCESS)
        memcpy(last_write.before, (void *)address, size);
    last_write.address = address;
    last_write.size = size;
    last_write.journal_offset = journal_offset;
    last_write.is_touch = is_touch;
}

void enter_from_c(word pc, word stack_pointer) {
    if (!self)
        give_up("ran on a thread that the scheduler did not start");
    finish_write();
    self->stack_pointer = stack_pointer;
    self->site = pc - library.base;
    self->in_python = false;
    RECOLLECT(self->site);
    if (self->depth)
        self->frames[self->depth - 1].site = plan->keeps_journal ? users_site() : self->site;
    if (self->stack_size)
        check_stack_size();
    upcalls.follow_real_gil();
}

static int compare_words(const void *left, const void *right) {
    word a = *(const word *)left, b = *(const word *)right;
    return (a > b) - (a < b);
}

bool begin_access(void) {
    if (self->device_depth)
        return true;
    bool is_promoted = bsearch(&self->site, plan->promoted, plan->promoted_count, sizeof(word),
                               compare_words) != NULL;
    if (self->in_python)
        upcalls.python_point(is_promoted);
    else
        optional_point(is_promoted);
    /* A schedule string stands alone, so in its replay any access may be the one that orders. */
    return is_promoted || plan->steering == STEER_SEGMENTS;
}

static struct map published;
struct named_release {
    word name;
    struct vector_clock *clock;
};

void name_clocks_in_order(void) {
    const struct named_release *each;
    for (word cursor = 0; (each = map_next(&published, &cursor));)
        name_clock(mix(4, each->name), each->clock ? each->clock->time : NULL, MAX_THREADS);
}

/* An access that, like a sequentially consistent atomic, publishes what came before it. */
void observe_in_order(word address, word size, enum access access) {
    if (self->device_depth)
        refuse_reductions();
    struct named_release *entry = map_entry(&published, address, sizeof *entry);
    struct vector_clock **clock = &entry->clock;
    entry->name = address;
    touch_memory(address, size, access & ACCESS_WRITE);
    acquire(*clock);
    if (access & ACCESS_WRITE)
        release(clock);
}

static bool is_in_fingerprint(word address, const struct thread *stack_owner) {
    word start, size;
    if (stack_owner && (address < stack_owner->stack_top || !stack_owner->stack_top))
        return true;
    return in_library(address) || block_bounds(address, &start, &size) || address == (word)&errno;
}

static void follow_for_matching(word address, bool writes, const struct thread *owner) {
    follow_access_in_pass(address, writes, owner);
    if (!writes && !plan->uses_python_api)
        return;
    if (is_in_fingerprint(address, owner))
        return;
    if (!plan->has_python)
        report->sightings |= SAW_IRREDUCIBLE;
    else if (plan->uses_python_api)
        upcalls.note_python_memory(address, writes);
}

/* Fails unless these bytes belong to something that is alive. */
void check_memory(word address, word size, enum access access, bool is_touch) {
    const struct thread *owner = in_heap(address) ? NULL : stack_owner(address);
    if (owner)
        check_local(owner, address, size, access, is_touch);
    check_block(address, size, access, is_touch);
    if (!owner && !in_heap(address)) {
        check_global_bounds(address, size, access);
        check_loan(address, size, access, is_touch);
        check_graves(address, access);
    }
    if (matches_states())
        follow_for_matching(address, access & ACCESS_WRITE, owner);
}

void check_object(const void *object) {
    check_memory((word)object, 1, ACCESS_QUIET, true);
    check_pointer((word)object, 0, ACCESS_QUIET);
}

/* It could be any part of the timeout, and only a few are tried: see descriptors/poll_calls.c. */
static void note_use_of_time_left(void) {
    if (memcmp(self->time_left.place, &self->time_left.value, sizeof(struct timeval)) != 0)
        return;
    need_feature(FEATURE_DELAYS);
    doubt("read the time that select had left, of which only a few values were tried (work it out "
          "from a deadline on the monotonic clock, or use --late-timeouts)");
}

/* Returns its offset in the journal. */
word observe(word address, word size, enum access access, bool is_touch) {
    if (!size)
        return 0;
    bool writes = access & ACCESS_WRITE;
    if (is_touch)
        touch_memory(address, size, writes);
    check_memory(address, size, access, is_touch);
    check_member_bounds(address, size, access);
    check_pointer(address, size, access);
    check_remains(address, size, access);
    check_spare_bytes(address, size, access);
    if (writes && is_guarded(address, size))
        fail(FAULT_CRASH, "writes through a wild pointer, into the scheduler's own memory");
    (void)*(const volatile char *)address; /* crash here, before anything is half recorded */
    (void)*(const volatile char *)(address + size - 1);
    if (IGNORES_TOP_BYTE && address >> 56) /* it would seem to be other memory than it is */
        give_up("followed a pointer with a tag in its top byte, which the model does not cover");
    if (plan->api_code_count && !self->in_python && !self->holds_gil)
        upcalls.check_api_access(address, size, writes);
    word offset = journal_access(address, size, writes);
    check_races(address, size, access | (self->device_depth ? ACCESS_ATOMIC : 0), offset);
    if (self->device_depth)
        observe_in_order(address, size, access);
    if (self->has_time_variables)
        note_use_of_time(address, size, writes);
    if (writes) {
        expect_write(address, size, offset, is_touch);
        return offset;
    }
    if (self->time_left.place && address - (word)self->time_left.place < sizeof(struct timeval))
        note_use_of_time_left();
    /* Where memory has versions, they say what is on the stack, and without its addresses. */
    if (matches_states() && (!plan->has_python || access & ACCESS_ATOMIC || !stack_owner(address)))
        recollect(digest_of_memory(address, size));
    watch_memory(address, size);
    if (self->renewed)
        look_for_old_address();
    FOR_EACH_POINTER(slot, address, size) {
        note_loaded_address(*slot);
        note_loaded_thread_address(*slot);
        note_loaded_pointer((word)slot, *slot, access);
    }
    return offset;
}

void plain_access(const void *address, word size, enum access access) {
    finish_write();
    observe((word)address, size, access, begin_access());
}

/* State that the C library keeps for the program. */
bool use_hidden_state(const void *state, enum access access) {
    finish_write();
    bool is_touch = begin_access();
    use_made_up_byte((word)state, access, is_touch);
    return is_touch;
}

/* For `a = b` on structs, gcc calls the hook for a, then the hook for b, and only then copies.
 * If another thread runs at the second hook, the write belongs to the new move. */
static inline __attribute__((always_inline)) void read_hook(const void *address, word size,
                                                            bool is_volatile) {
    bool may_be_copy = last_write.size == size && (size > SMALL_ACCESS || !write_has_landed());
    ENTER_WITH(mix(mix((word)address, size), may_be_copy ? last_write.address : 0));
    word to = last_write.address, offset = last_write.journal_offset; /* a handler may run next */
    bool is_touch = last_write.is_touch;
    self->is_volatile = is_volatile;
    plain_access(address, size, ACCESS_READ);
    if (may_be_copy) {
        if (is_touch)
            touch_memory(to, size, true);
        expect_write(to, size, offset, is_touch);
    }
}

#define ACCESS_HOOKS(read, write, parameters, size, volatility)                                    \
    EXPORT void __tsan_##read parameters {                                                         \
        read_hook(address, size, volatility);                                                      \
    }                                                                                              \
    EXPORT void __tsan_##write parameters {                                                        \
        ENTER_WITH(mix((word)address, size));                                                      \
        self->is_volatile = volatility;                                                            \
        plain_access(address, size, ACCESS_WRITE);                                                 \
    }
#define SIZED_HOOKS(size)                                                                          \
    ACCESS_HOOKS(read##size, write##size, (void *address), size, false)                            \
    ACCESS_HOOKS(unaligned_read##size, unaligned_write##size, (void *address), size, false)        \
    ACCESS_HOOKS(volatile_read##size, volatile_write##size, (void *address), size, true)           \
    ACCESS_HOOKS(unaligned_volatile_read##size, unaligned_volatile_write##size, (void *address),   \
                 size, false)

SIZED_HOOKS(1)
SIZED_HOOKS(2)
SIZED_HOOKS(4)
SIZED_HOOKS(8)
SIZED_HOOKS(16)
ACCESS_HOOKS(read_range, write_range, (void *address, size_t size), size, false)
