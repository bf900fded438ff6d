/* Pointers that were made from a member array, and step out of it into the rest of the struct.
 *
 * A member is *exposed* once the program has made a pointer from it. A step that leaves it gives a
 * *stray*, which is harmless until it is followed: the end of the array is one. A pointer to the
 * whole struct or to the next member may have the same value, so all that is found is a doubt. */
#include "memory/memory.h"

#include <stdio.h>

enum { CELL_BYTES = 256, MAX_MEMBER_BYTES = 1 << 20 };

struct member {
    word start, size;
    word element_size; /* 0 if it is an array of arrays */
    word struct_size;  /* 0 unless this is the first member, whose address is also the struct's */
    bool has_records;  /* its elements are structs */
    const char *name;
    word life;
};

struct stray {
    const struct member *member;
    word life, site, frame;
    bool is_vague;   /* it may have been computed from the struct, and not from its first member */
    bool is_excused; /* the program has since made that pointer in a proper way */
    bool is_neighbour; /* that pointer was to a member which is no array, so it takes no steps */
};

static struct map cells; /* the members in each */
struct resident {
    struct member *member;
    struct resident *next;
};
static struct map strays; /* by address */
static word last_stray[MAX_THREADS];

/* Changes when the memory goes to something else. */
static word life_at(word address) {
    const struct block *block = heap_block(address);
    const struct thread *owner = block || in_library(address) ? NULL : stack_owner(address);
    const struct frame *frame = owner ? frame_over(owner, address) : NULL;
    return block ? block->life : frame && address >= frame->bottom ? frame->serial : 0;
}

static word own_frame(void) {
    return self->depth ? self->frames[self->depth - 1].serial : 0;
}

static struct resident *residents_at(word address) {
    struct resident **first = cells.count ? map_find(&cells, address / CELL_BYTES) : NULL;
    return first ? *first : NULL;
}

/* The innermost, since an element may have an array of its own. */
static const struct member *member_at(word address) {
    const struct member *found = NULL;
    for (const struct resident *each = residents_at(address); each; each = each->next) {
        const struct member *member = each->member;
        if (address - member->start < member->size && member->life == life_at(member->start) &&
            (!found || member->size < found->size))
            found = member;
    }
    return found;
}

static struct member *record_of(word start, word size) {
    for (const struct resident *each = residents_at(start); each; each = each->next)
        if (each->member->start == start && each->member->size == size)
            return each->member;
    struct member *member = allocate(sizeof *member);
    word end = start + (size < MAX_MEMBER_BYTES ? size : MAX_MEMBER_BYTES);
    for (word cell = start / CELL_BYTES; cell * CELL_BYTES < end; cell++) {
        struct resident **first = map_entry(&cells, cell, sizeof *first);
        struct resident *added = allocate(sizeof *added);
        *added = (struct resident){member, *first};
        *first = added;
    }
    return member;
}

static struct stray *stray_at(word address) {
    struct stray *stray = strays.count ? map_find(&strays, address) : NULL;
    return stray && stray->life == life_at(stray->member->start) ? stray : NULL;
}

/* See program/compile/members.py. The size is 0 for what turned out to be no array. */
EXPORT void *__kit_expose_member(void *array, word size, word element_size, int has_records,
                                 const char *name, word struct_size) {
    word start = (word)array;
    if (!size)
        return array;
    *record_of(start, size) =
        (struct member){start, size, element_size, struct_size, has_records, name, life_at(start)};
    struct stray *stray = stray_at(start);
    if (stray)
        stray->is_excused = true;
    return array;
}

/* A later member's address may be a stray too, as the array's end is. */
EXPORT void *__kit_expose_neighbour(void *member) {
    struct stray *stray = stray_at((word)member);
    if (stray)
        stray->is_excused = stray->is_neighbour = true;
    return member;
}

static bool is_multiple(int64_t distance, int64_t size) {
    return distance % size == 0;
}

void note_stray(word base, word result, word site) {
    if (!cells.count || base == result)
        return;
    struct stray *from = stray_at(base);
    if (from && from->site == site && (from->is_neighbour || from->frame == own_frame()))
        from->is_excused = false; /* the same loop walks on */
    const struct member *member = from && !from->is_excused ? from->member : member_at(base);
    if (!member || result - member->start < member->size ||
        !is_multiple(result - member->start, member->element_size ?: 1))
        return;
    bool is_vague = member->struct_size && base == member->start;
    if (is_vague && is_multiple(result - base, member->struct_size))
        return; /* to another of an array of such structs */
    *(struct stray *)map_entry(&strays, result, sizeof(struct stray)) =
        (struct stray){member, member->life, site, own_frame(), is_vague, false, false};
    last_stray[self->id] = result;
    self->recollection.must_keep = true;
}

static void doubt_about(const struct member *member, word address) {
    char reason[256];
    snprintf(reason, sizeof reason, "seems to run %s of %s",
             address < member->start ? "before the start" : "past the end", member->name);
    doubt(reason);
}

static bool fits_element(const struct member *member, word size) {
    return size ? size == (member->element_size ?: size) : member->has_records;
}

/* The program follows a pointer to `size` bytes, or with size 0 to a struct. */
void check_stray(word pointer, word size) {
    const struct stray *stray = stray_at(pointer);
    if (stray && !stray->is_excused && fits_element(stray->member, size))
        doubt_about(stray->member, pointer);
}

/* A call or an atomic operation does not say whether it was given a pointer or a variable. */
void check_fresh_stray(word address, word size) {
    const struct stray *stray = address == last_stray[self->id] ? stray_at(address) : NULL;
    if (stray && !stray->is_excused && (!stray->is_vague || fits_element(stray->member, size)) &&
        stray->frame == own_frame() && line_at(stray->site)->place == line_at(self->site)->place)
        doubt_about(stray->member, address);
}

/* For a call of the C library. Unless it is for text, it may be meant for the whole struct. */
void check_call_in_member(word address, word size, bool is_text) {
    const struct member *member = size ? member_at(address) : NULL;
    check_fresh_stray(address, is_text ? 1 : size);
    if (!member || !overflow_of(member->start, member->size, address, size))
        return;
    if (is_text || address != member->start || !member->struct_size || size < member->struct_size)
        doubt_about(member, address);
}
