/* Pointers that leap over the gap beside a variable or a block, and so could land in another.
 * A *step* computes one pointer from another. It has to stay by the object that it started in. */
#include "memory/memory.h"

/* A thread's latest step that left its object, until its next access. */
static struct leap {
    word address, place;
    struct extent from;
    bool is_certain;
} leaps[MAX_THREADS];

static bool extent_at(word address, struct extent *extent) {
    const struct block *block = heap_block(address);
    if (block) {
        *extent = (struct extent){block->start, block->size, RED_ZONE, RED_ZONE, NULL, NULL};
        return !block->is_freed;
    }
    if (variable_extent(address, extent))
        return true;
    const struct loan *loan = loan_at(address);
    if (loan)
        *extent = (struct extent){.start = loan->start, .size = loan->size};
    return loan && address - loan->start < loan->size;
}

static bool is_near(const struct extent *extent, word address) {
    word reach = extent->gap_before + extent->size + extent->gap_after;
    return address - (extent->start - extent->gap_before) < reach;
}

/* With no gap between them, the end of one object is also the start of the next. */
static bool may_be_an_end(const struct extent *from, word base, word result) {
    if (result > base)
        return result == from->start + from->size;
    return base < from->start || (base == from->start && !from->gap_before);
}

/* Returns whether the result is one that the language leaves undefined, even if it is not used. */
bool note_leap(word base, word result, word site, bool is_certain) {
    struct leap *leap = &leaps[self->id];
    struct extent from = leap->from;
    if (base == leap->address && leap->is_certain) { /* as for the member in `p[i].id` */
        leap->address = is_near(&from, result) ? 0 : result;
        return false;
    }
    if (!extent_at(base, &from) || is_near(&from, result))
        return false;
    bool is_undefined = !may_be_an_end(&from, base, result);
    *leap = (struct leap){result, line_at(site)->place, from, is_certain && is_undefined};
    self->recollection.must_keep = true;
    return is_undefined;
}

void check_leap(word address, enum access access) {
    struct leap *leap = &leaps[self->id];
    bool has_landed = leap->address == address && leap->place == line_at(self->site)->place;
    leap->address = 0;
    if (has_landed && leap->is_certain) {
        const struct extent *from = &leap->from;
        overflow(from, address < from->start ? FLAW_BEFORE_START : FLAW_PAST_END, access);
    }
    if (has_landed && leap->place)
        doubt("seems to use a pointer outside the variable that it came from");
}
