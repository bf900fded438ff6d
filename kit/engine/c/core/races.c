/* Finds conflicting accesses that nothing orders, with vector clocks. */
#include "runtime.h"

/* The latest access of one kind, by one thread at one site, to some bytes of a cell. */
struct access_record {
    struct access_record *next;
    word site;
    uint32_t time, journal_offset;
    uint16_t thread;
    uint8_t mask, access;
};

static struct map cells;

static void merge(struct vector_clock *into, const struct vector_clock *from) {
    for (word i = 0; from && i < report->thread_count; i++)
        if (into->time[i] < from->time[i])
            into->time[i] = from->time[i];
}

void join_clock(struct vector_clock **into, const struct vector_clock *from) {
    if (!from)
        return;
    if (!*into)
        *into = allocate(sizeof **into);
    merge(*into, from);
}

void acquire(const struct vector_clock *released) {
    merge(&self->clock, released);
}

void release(struct vector_clock **released) {
    join_clock(released, &self->clock);
    self->clock.time[self->id]++;
}

static void record_race(const struct access_record *earlier, word address, enum access access) {
    bool is_data_race =
        !((earlier->access | access) & ACCESS_QUIET) && !threads[earlier->thread]->is_lost;
    struct race race = {earlier->site, self->site, is_data_race};
    for (word i = 0; i < report->race_count; i++)
        if (memcmp(&exchange->races[i], &race, sizeof race) == 0)
            return;
    if (report->race_count == MAX_RACES)
        give_up("raced in more places than the search can follow");
    exchange->races[report->race_count++] = race;
    if (is_data_race)
        journal_race(address, earlier->journal_offset);
}

static void check_cell(word cell, word address, word size, enum access access, word offset) {
    struct access_record **first = map_entry(&cells, cell, sizeof *first), *own = NULL;
    word mask = cell_mask(cell, address, size);
    for (struct access_record *record = *first; record; record = record->next) {
        if (record->thread == self->id) {
            if (record->site == self->site && record->mask == mask && record->access == access)
                own = record;
        } else if (record->mask & mask && (record->access | access) & ACCESS_WRITE &&
                   !(record->access & access & ACCESS_ATOMIC) &&
                   record->time > self->clock.time[record->thread]) {
            record_race(record, address, access);
        }
    }
    if (!own) {
        own = allocate(sizeof *own);
        *own = (struct access_record){*first, self->site, 0, 0, self->id, mask, access};
        *first = own;
    }
    own->time = self->clock.time[self->id];
    own->journal_offset = offset;
}

void check_races(word address, word size, enum access access, word journal_offset) {
    /* Whatever comes before the first thread starts is ordered before all that follows. */
    if (report->thread_count == 1)
        return;
    for (word cell = address / 8; 8 * cell < address + size; cell++)
        check_cell(cell, address, size, access, journal_offset);
}

bool is_used_by_others(word address) {
    struct access_record **first = map_find(&cells, address / 8);
    for (struct access_record *record = first ? *first : NULL; record; record = record->next)
        if (record->thread != self->id)
            return true;
    return false;
}

/* For an address that is about to be reused. */
void forget_accesses(word address, word size) {
    for (word cell = address / 8; 8 * cell < address + size; cell++) {
        struct access_record **first = map_find(&cells, cell);
        if (first)
            *first = NULL;
    }
}
