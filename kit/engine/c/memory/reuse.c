/* Whether it could matter that malloc gives a freed address again.
 *
 * At first it never does, so that every use after a free is found. heap.c only notes which blocks
 * would have had the same address: they have one *origin*. The program could tell the difference
 * only if it still has the old address when it meets the new one. If that is seen, and nothing
 * fails, the search is repeated with FEATURE_REUSE. */
#include "memory/memory.h"

enum { MAX_SCANNED_BYTES = 256 };

static bool is_old_address(word value, const void *origin) {
    const struct block *block = heap_block(value & ADDRESS_BITS);
    return block && block->is_freed && block->origin == origin;
}

bool any_in_own_variables(bool (*test)(word value, const void *given), const void *given) {
    for (const struct frame *frame = self->frames; frame < self->frames + self->depth; frame++) {
        for (word i = 0; i < frame->function->local_count; i++) {
            const struct variable_row *row = &plan->variables[frame->function->first + i];
            const word *words = (const word *)(frame->base + row->offset);
            if (row->size > MAX_SCANNED_BYTES || !is_in_scope(frame, row))
                continue;
            for (word k = 0; k < row->size / sizeof *words; k++)
                if (test(words[k], given))
                    return true;
        }
    }
    return false;
}

static bool is_in_own_variables(const struct block *origin) {
    return any_in_own_variables(is_old_address, origin);
}

static bool is_in_memory(const struct block *origin) {
    for (const struct copy *copy = origin->copies; copy; copy = copy->earlier) {
        word place = (word)copy->place;
        const struct thread *owner = stack_owner(place);
        const struct frame *frame = owner ? frame_over(owner, place) : NULL;
        bool is_alive = owner ? frame && variable_near(frame, place) : !is_freed(place);
        if (is_alive && is_old_address(*copy->place, origin))
            return true;
    }
    return false;
}

static bool is_known_to_matter(void) {
    return report->sightings & SAW_OLD_ADDRESS || plan->features & FEATURE_REUSE;
}

/* Comes a little after malloc, so that `p = malloc(...)` has overwritten the old address. */
void look_for_old_address(void) {
    const struct block *origin = self->renewed;
    self->renewed = NULL;
    if (!is_known_to_matter() && (is_in_own_variables(origin) || is_in_memory(origin)))
        report->sightings |= SAW_OLD_ADDRESS;
}

void note_stored_address(const word *place) {
    static struct map places;
    struct block *block = heap_block(*place & ADDRESS_BITS);
    struct copy *copy =
        block ? map_entry(&places, mix((word)block->origin, (word)place), sizeof *copy) : NULL;
    if (copy && !copy->place) {
        *copy = (struct copy){place, block->origin->copies};
        block->origin->copies = copy;
    }
}

void note_loaded_address(word value) {
    const struct block *block = is_known_to_matter() ? NULL : heap_block(value & ADDRESS_BITS);
    if (block &&
        (block->has_successor || (block->origin != block && is_in_own_variables(block->origin))))
        report->sightings |= SAW_OLD_ADDRESS;
}

void note_block_address_in_python(word value) {
    struct block *block = heap_block(value);
    if (!block)
        return;
    if (block->origin->seen_by_python && block->origin->seen_by_python != block)
        report->sightings |= SAW_OLD_ADDRESS;
    block->origin->seen_by_python = block;
}
