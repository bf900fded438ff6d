/* The hooks that the compiler puts round function bodies and before plain accesses. */
#include "runtime.h"

enum { MAX_DEPTH = 1 << 19, SMALL_ACCESS = 64, MAX_SHOWN_FRAME = 4096 };

/* A hook comes before its store, so the value can only be looked at in the next one. */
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

void enter_from_c(word pc) {
    if (!self)
        give_up("ran on a thread that the scheduler did not start");
    finish_write();
    self->site = pc - library.base;
    self->in_python = false;
    if (self->depth)
        self->frames[self->depth - 1].site = plan->keeps_journal ? users_site() : self->site;
    follow_real_gil();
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
        python_point(is_promoted);
    else
        optional_point(is_promoted);
    /* A schedule string stands alone, so in its replay any access may be the one that orders. */
    return is_promoted || plan->steering == STEER_SEGMENTS;
}

/* An access that, like a sequentially consistent atomic, publishes what came before it. */
void observe_in_order(word address, word size, enum access access) {
    static struct map published;
    struct vector_clock **clock = map_entry(&published, address, sizeof *clock);
    touch_memory(address, size, access & ACCESS_WRITE);
    acquire(*clock);
    if (access & ACCESS_WRITE)
        release(clock);
}

void observe(word address, word size, enum access access, bool is_touch) {
    if (!size)
        return;
    bool writes = access & ACCESS_WRITE;
    if (is_touch)
        touch_memory(address, size, writes);
    check_block(address, size, access, is_touch);
    if (writes && is_guarded(address, size))
        fail(FAULT_CRASH, 0, "writes through a wild pointer, into the scheduler's own memory");
    (void)*(const volatile char *)address; /* crash here, before anything is half recorded */
    (void)*(const volatile char *)(address + size - 1);
    word offset = journal_access(address, size, writes);
    check_races(address, size, access | (self->device_depth ? ACCESS_ATOMIC : 0), offset);
    if (self->device_depth)
        observe_in_order(address, size, access);
    if (self->has_time_variables)
        note_use_of_time(address, size, writes);
    if (writes)
        expect_write(address, size, offset, is_touch);
    else
        watch_memory(address, size);
}

void plain_access(const void *address, word size, enum access access) {
    finish_write();
    observe((word)address, size, access, begin_access());
}

/* State that the C library keeps for the program. Racing on it is no failure, but makes its uses
 * scheduling points. */
bool use_hidden_state(const void *state, enum access access) {
    finish_write();
    bool is_touch = begin_access();
    if (is_touch)
        touch_memory((word)state, 1, access & ACCESS_WRITE);
    check_races((word)state, 1, access | ACCESS_QUIET, 0);
    if (access & ACCESS_WRITE)
        note_change((word)state, 1);
    else
        watch_memory((word)state, 1);
    return is_touch;
}

/* For `a = b` on structs, gcc calls the hook for a, then the hook for b, and only then copies.
 * If another thread runs at the second hook, the write belongs to the new move. */
static void read_hook(word pc, const void *address, word size) {
    bool may_be_copy = last_write.size == size && (size > SMALL_ACCESS || !write_has_landed());
    enter_from_c(pc);
    plain_access(address, size, ACCESS_READ);
    if (may_be_copy) {
        if (last_write.is_touch)
            touch_memory(last_write.address, size, true);
        expect_write(last_write.address, size, last_write.journal_offset, last_write.is_touch);
    }
}

#define ACCESS_HOOKS(read, write, parameters, size)                                                \
    EXPORT void __tsan_##read parameters {                                                         \
        read_hook((word)__builtin_return_address(0) - 1, address, size);                           \
    }                                                                                              \
    EXPORT void __tsan_##write parameters {                                                        \
        ENTER();                                                                                   \
        plain_access(address, size, ACCESS_WRITE);                                                 \
    }
#define SIZED_HOOKS(size)                                                                          \
    ACCESS_HOOKS(read##size, write##size, (void *address), size)                                   \
    ACCESS_HOOKS(unaligned_read##size, unaligned_write##size, (void *address), size)

SIZED_HOOKS(1)
SIZED_HOOKS(2)
SIZED_HOOKS(4)
SIZED_HOOKS(8)
SIZED_HOOKS(16)
ACCESS_HOOKS(read_range, write_range, (void *address, size_t size), size)

/* Coming into the library, or leaving it, races with an unload. */
static void cross_library_edge(void) {
    optional_point(plan->features & FEATURE_UNLOAD);
    check_library_loaded();
}

EXPORT void __tsan_func_entry(void) {}

EXPORT void __tsan_func_exit(void) {}

static void make_room_for_frames(void) {
    self->frame_room = 4 * self->frame_room + 16;
    struct frame *frames = allocate(self->frame_room * sizeof *frames);
    self->frames =
        self->depth ? memcpy(frames, self->frames, self->depth * sizeof *frames) : frames;
}

/* Frames are kept only for these, and not for what a header or the compiler supplies. */
static bool is_users_function(void *function) {
    return line_at((word)function - library.base)->place;
}

EXPORT void __wrap___cyg_profile_func_enter(void *function, void *call) {
    static word serial;
    if (!is_users_function(function))
        return;
    if (!self)
        ENTER();
    if (!self->frames)
        adopt_thread_storage();
    if (self->depth == self->frame_room)
        make_room_for_frames();
    if (self->depth == MAX_DEPTH)
        fail(FAULT_CRASH, 0, "overflows its stack");
    if (self->depth && plan->keeps_journal && line_at((word)call - 1 - library.base)->place)
        self->frames[self->depth - 1].site = (word)call - 1 - library.base;
    /* The caller's frame pointer points at the next one up, and its variables lie on one side. */
    word *pointer = *(word **)__builtin_frame_address(0), bottom = (word)__builtin_dwarf_cfa();
#ifdef __x86_64__
    word top = (word)pointer;
#else
    word top = *pointer;
#endif
    self->frames[self->depth++] = (struct frame){(word)pointer, bottom, top, 0, ++serial};
    if (!in_library((word)call)) {
        self->in_python = false;
        JOURNAL(EVENT_ENTER, 0, 0); /* ahead of any wait for the GIL */
    }
    ENTER();
    if (self->depth == 1)
        cross_library_edge();
    if (!self->device_depth && line_at(self->site)->is_device) {
        point();
        self->device_depth = self->depth;
        journal(EVENT_HARDWARE, (word)pointer - bottom, self->site, (void *)bottom,
                top - bottom < MAX_SHOWN_FRAME ? top - bottom : 0);
    }
}

EXPORT void __wrap___cyg_profile_func_exit(void *function) {
    if (!is_users_function(function))
        return;
    ENTER();
    if (self->device_depth == self->depth)
        self->device_depth = 0;
    if (self->depth == 1)
        cross_library_edge();
    if (self->depth == 1 && in_library((word)self->entry))
        JOURNAL(EVENT_LEAVE, 0, 0);
    self->depth--;
    if (self->has_leapt)
        note_return_after_leap();
}
