/* Which variable an address belongs to, and whether an access stays inside it.
 *
 * The build leaves a gap on each side of a global, and of a local array or struct. So an overflow
 * meets a gap before it meets a neighbour. layout.py makes the tables that are read here. */
#include "memory/memory.h"

enum { MAX_JOURNALLED = 300 };

static const struct function_row undescribed;

/* The last that starts at or before the site. */
const struct function_row *function_before(word site) {
    word low = 0, high = plan->function_count;
    while (low < high) {
        word middle = (low + high) / 2;
        if (plan->functions[middle].start <= site)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &plan->functions[low - 1] : &undescribed;
}

const struct function_row *function_at(word site) {
    const struct function_row *function = function_before(site);
    return function->start == site ? function : &undescribed;
}

/* The variable that this offset is in, or else in a gap beside. */
static const struct variable_row *row_near(word first, word count, int64_t offset) {
    const struct variable_row *rows = plan->variables + first;
    while (count) {
        const struct variable_row *row = &rows[count / 2];
        if (offset < (int64_t)(row->offset - row->gap_before)) {
            count /= 2;
        } else if (offset >= (int64_t)(row->offset + row->size + row->gap_after)) {
            rows = row + 1;
            count -= count / 2 + 1;
        } else {
            return row;
        }
    }
    return NULL;
}

const struct variable_row *variable_near(const struct frame *frame, word address) {
    if (address < frame->bottom || address >= frame->top)
        return NULL;
    return row_near(frame->function->first, frame->function->local_count, address - frame->base);
}

bool is_in_scope(const struct frame *frame, const struct variable_row *row) {
    return !row || row->scope >= MAX_SCOPES || !(frame->ended_scopes >> row->scope & 1);
}

struct thread *stack_owner(word address) {
    if (address - self->stack_low < self->stack_high - self->stack_low)
        return self;
    FOR_EACH_THREAD(thread) {
        if (address - thread->stack_low < thread->stack_high - thread->stack_low)
            return thread;
    }
    return NULL;
}

/* The innermost frame that is not wholly beneath the address. */
struct frame *frame_over(const struct thread *thread, word address) {
    word low = 0, high = thread->depth;
    while (low < high) {
        word middle = (low + high) / 2;
        if (address < thread->frames[middle].top)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &thread->frames[low - 1] : NULL;
}

enum action attempt_of(enum access access) {
    return access == ACCESS_QUIET ? ACTION_USE : access & ACCESS_WRITE ? ACTION_WRITE : ACTION_READ;
}

/* Returns its offset in the journal, or 0. Of a long loop only the first rounds are recorded. */
word journal_departure(word address, word size, enum flaw flaw) {
    static struct map counts;
    word *count = plan->keeps_journal ? map_entry(&counts, self->site, sizeof *count) : NULL;
    return count && ++*count <= MAX_JOURNALLED
               ? journal(EVENT_DEPART, address, size, (uint8_t[]){flaw}, 1)
               : 0;
}

/* Tells the trace which local the next breach is about, and where its life ended if it has. */
void blame_local(const struct frame *frame, word start, word departure) {
    journal(EVENT_BLAME, departure, start - frame->base, &frame->function->start, sizeof(word));
}

/* Returns 0 if the access is within these bounds. */
enum flaw overflow_of(word start, word length, word address, word size) {
    if (address < start)
        return FLAW_BEFORE_START;
    return size > length || address - start > length - size ? FLAW_PAST_END : 0;
}

/* An array whose size is known only as the function runs. It lies beneath the frame. */
static struct dynamic_array {
    struct dynamic_array *earlier;
    word start, size, gap;
    word serial, open_scopes; /* of its frame, when it was made */
    const char *name;
} *dynamic_arrays[MAX_THREADS];

static bool is_current(const struct dynamic_array *array, const struct frame *frame) {
    return array->serial == frame->serial && array->open_scopes <= frame->open_scopes;
}

bool forget_dynamic_arrays(void) {
    const struct frame *frame = &self->frames[self->depth - 1];
    struct dynamic_array **last = &dynamic_arrays[self->id];
    bool has_ended = false; /* a block from alloca, which has a gap, outlasts its scope */
    for (; *last && (*last)->serial >= frame->serial && !is_current(*last, frame);
         *last = (*last)->earlier)
        has_ended |= (*last)->serial == frame->serial && !(*last)->gap;
    return has_ended && !(*last && (*last)->serial == frame->serial);
}

/* The caller passes its frame pointer, since it may be a function whose frame is not kept. */
EXPORT void __kit_note_array(void *pointer, word start, word size, word gap, const char *name) {
    const struct frame *frame = self && self->depth ? &self->frames[self->depth - 1] : NULL;
    if (!frame || frame->pointer != (word)pointer || start >= frame->bottom)
        return;
    forget_dynamic_arrays();
    struct dynamic_array *array = allocate(sizeof *array), **last = &dynamic_arrays[self->id];
    while (*last && (*last)->start < start + size) /* its block had no marker */
        *last = (*last)->earlier;
    *array =
        (struct dynamic_array){*last, start, size, gap, frame->serial, frame->open_scopes, name};
    *last = array;
}

static bool dynamic_extent(const struct thread *owner, const struct frame *frame, word address,
                           struct extent *extent) {
    const struct dynamic_array *found = NULL, *array = dynamic_arrays[owner->id];
    for (; array && array->serial >= frame->serial; array = array->earlier) {
        word reach = array->gap + array->size + (array->gap ?: sizeof(word));
        if (is_current(array, frame) && address - (array->start - array->gap) < reach)
            found = array;
    }
    if (found)
        *extent = (struct extent){found->start, found->size, found->gap, found->gap ?: sizeof(word),
                                  .name = found->name};
    return found;
}

static bool row_extent(const struct variable_row *row, word base, const struct frame *frame,
                       struct extent *extent) {
    if (row)
        *extent = (struct extent){base + row->offset, row->size, row->gap_before, row->gap_after,
                                  .frame = frame};
    return row;
}

static bool local_extent(const struct thread *owner, word address, struct extent *extent) {
    const struct frame *frame = frame_over(owner, address);
    return frame && (row_extent(variable_near(frame, address), frame->base, frame, extent) ||
                     dynamic_extent(owner, frame, address, extent));
}

static bool global_extent(word address, struct extent *extent) {
    word base = library.base, length, first = 0, count = plan->global_count;
    if (!in_library(address)) {
        if (!plan->thread_local_count || in_heap(address) || !block_bounds(address, &base, &length))
            return false;
        first = plan->global_count;
        count = plan->thread_local_count;
    }
    return row_extent(row_near(first, count, address - base), base, NULL, extent);
}

bool variable_extent(word address, struct extent *extent) {
    const struct thread *owner = in_library(address) ? NULL : stack_owner(address);
    return owner ? local_extent(owner, address, extent) : global_extent(address, extent);
}

void overflow(const struct extent *extent, enum flaw flaw, enum access access) {
    if (extent->name)
        journal(EVENT_NAME, extent->start, 0, extent->name, strlen(extent->name));
    if (extent->frame)
        blame_local(extent->frame, extent->start, 0);
    breach(attempt_of(access), (void *)extent->start, flaw);
}

static void check_extent(const struct extent *extent, word address, word size, enum access access) {
    enum flaw flaw = overflow_of(extent->start, extent->size, address, size);
    if (flaw)
        overflow(extent, flaw, access);
}

void check_local_bounds(const struct thread *owner, word address, word size, enum access access) {
    struct extent extent;
    if (local_extent(owner, address, &extent))
        check_extent(&extent, address, size, access);
}

void check_global_bounds(word address, word size, enum access access) {
    struct extent extent;
    if (global_extent(address, &extent))
        check_extent(&extent, address, size, access);
}
