/* Keeps a call of the C library inside the member arrays that it was given.
 * program/compile/members.py says which those are. */
#include "memory/memory.h"

enum { MAX_MEMBERS = 8 };

static struct given {
    word count;
    struct member {
        word start, size, depth;
        const char *name;
    } members[MAX_MEMBERS];
} given[MAX_THREADS];

EXPORT void __kit_note_member(word start, word size, const char *name) {
    struct given *own = self ? &given[self->id] : NULL;
    if (own && own->count < MAX_MEMBERS)
        own->members[own->count++] = (struct member){start, size, self->depth, name};
}

/* An argument may have called a function, which leaves its caller's members as they are. */
EXPORT void __kit_forget_members(char *marker) {
    (void)marker;
    struct given *own = self ? &given[self->id] : NULL;
    while (own && own->count && own->members[own->count - 1].depth >= self->depth)
        own->count--;
}

/* Comes after the checks that are certain. */
void check_member_bounds(word address, word size, enum access access) {
    struct given *own = &given[self->id];
    for (struct member *member = own->members; member < own->members + own->count; member++) {
        if (member->depth == self->depth && address - member->start < member->size &&
            overflow_of(member->start, member->size, address, size)) {
            struct extent extent = {.start = member->start, .name = member->name};
            overflow(&extent, FLAW_PAST_END, access);
        }
    }
}
