/* The local variables in which a loop keeps a clock reading or a deadline.
 *
 * They differ on each pass of a loop that renews its deadline, which would hide that it only waits.
 * Their addresses have been passed to a call, so the hooks see every use of them. If a pass writes
 * one before it reads it, what was there at the loop's head is no part of the loop's state.
 */
#include "core/spins.h"

static bool is_live(const struct time_variable *variable) {
    return variable->size && variable->depth < self->depth &&
           self->frames[variable->depth].serial == variable->serial;
}

bool is_time_variable(word address) {
    const struct history *past = history();
    for (int i = 0; i < MAX_TIME_VARIABLES; i++)
        if (address - past->times[i].address < past->times[i].size && is_live(&past->times[i]))
            return true;
    return false;
}

void note_time_variable(const void *variable, word size) {
    struct history *past = history();
    word address = (word)variable, depth = self->depth;
    while (depth && (address < self->frames[depth - 1].bottom ||
                     address + size > self->frames[depth - 1].top))
        depth--;
    if (!depth-- || address % sizeof(word) || is_time_variable(address))
        return;
    for (int i = 0; i < MAX_TIME_VARIABLES; i++) {
        if (!is_live(&past->times[i])) {
            past->times[i] =
                (struct time_variable){address, size, depth, self->frames[depth].serial};
            self->has_time_variables = true;
            return;
        }
    }
}

void note_use_of_time(word address, word size, bool writes) {
    struct history *past = history();
    word bytes = 0;
    for (int i = 0; i < MAX_TIME_VARIABLES; i++) {
        const struct time_variable *variable = &past->times[i];
        if (address >= variable->address + variable->size || address + size <= variable->address)
            continue;
        for (word byte = 0; byte < variable->size; byte++)
            if (variable->address + byte - address < size)
                bytes |= (word)1 << (i * TIME_BYTES + byte);
    }
    for (word i = 0; bytes && i < past->head_count; i++) {
        struct time_values *values = &past->heads[i].times;
        if (writes)
            values->overwritten |= bytes & ~values->read;
        else
            values->read |= bytes;
    }
}

void save_times(const struct history *past, struct time_values *values) {
    *values = (struct time_values){0};
    for (int i = 0; i < MAX_TIME_VARIABLES; i++)
        if (is_live(&past->times[i]))
            memcpy(&values->bytes[i * TIME_BYTES], (void *)past->times[i].address,
                   past->times[i].size);
}

bool times_agree(const struct time_values *earlier, const struct time_values *now) {
    for (size_t i = 0; i < sizeof now->bytes; i++)
        if (earlier->bytes[i] != now->bytes[i] && !(earlier->overwritten >> i & 1))
            return false;
    return true;
}
