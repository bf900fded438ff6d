/* Keeps a call inside the member arrays that it was given.
 * program/compile/members.py says which those are. */
#include "memory/memory.h"

#include <stdio.h>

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

/* The program's own function may also have a pointer to the whole struct, so this is no proof. */
static void check_own_function(const struct member *member, word address, word size,
                               enum access access) {
    static struct map last_sites; /* to have used a member's last byte, by its end and thread */
    word end = member->start + member->size, key = mix(end, self->id);
    const word *last_site = address == end ? map_find(&last_sites, key) : NULL;
    bool writes_over =
        access & ACCESS_WRITE && address >= member->start && address < end && address + size > end;
    if (writes_over || (last_site && *last_site == self->site)) {
        char reason[256];
        snprintf(reason, sizeof reason, "seems to run past the end of %s", member->name);
        give_up(reason);
    }
    if (address + size == end)
        *(word *)map_entry(&last_sites, key, sizeof(word)) = self->site;
}

/* Comes after the checks that are certain. */
void check_member_bounds(word address, word size, enum access access) {
    struct given *own = &given[self->id];
    for (struct member *member = own->members; member < own->members + own->count; member++) {
        if (member->depth < self->depth) {
            check_own_function(member, address, size, access);
        } else if (address - member->start < member->size &&
                   overflow_of(member->start, member->size, address, size)) {
            journal(EVENT_NAME, member->start, 0, member->name, strlen(member->name));
            breach(attempt_of(access), (void *)member->start, FLAW_PAST_END);
        }
    }
}
