/* Which threads have ever used each cell, in any execution of a search that matches states.
 *
 * An access is part of a state only while a thread that has not heard of it might race with it.
 * Most memory is one thread's own, so this keeps it out. When a cell gets a new rival, the
 * fingerprints so far have left out too much, and the search starts again. */
#include "memory/memory.h"

enum { MOST_PROBES = 64 };

word note_rival(word cell, enum access access) {
    struct rivalry *row = &exchange->rivalries[mix(0, cell) % (RIVALRY_SLOTS - MOST_PROBES)];
    for (const struct rivalry *last = row + MOST_PROBES; row->cell && row->cell != cell;) {
        if (++row == last) {
            report->sightings |= SAW_UNMATCHABLE;
            return 0;
        }
    }
    bool writes = access & ACCESS_WRITE, is_atomic = access & ACCESS_ATOMIC;
    word own = (word)1 << self->id % 64;
    word *users = is_atomic ? writes ? &row->atomic_writers : &row->atomic_readers
                  : writes  ? &row->writers
                            : &row->readers;
    word rivals = row->writers | (writes ? row->readers : 0);
    if (!is_atomic)
        rivals |= row->atomic_writers | (writes ? row->atomic_readers : 0);
    if (rivals & ~own && !(*users & own))
        report->sightings |= SAW_NEW_RIVAL;
    row->cell = cell;
    *users |= own;
    return rivals & ~own;
}
