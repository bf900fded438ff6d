/* Holds a thread to the size of stack that it asked for. Its real stack is larger, as the scheduler
 * and the gaps between variables need room too. */
#include "memory/memory.h"

#include <stdio.h>

/* glibc keeps the thread's own record in its stack, and a call such as printf needs some more. */
enum { FOR_THE_LIBRARY = 8 << 10 };
enum { HOOKS_ADD_TO_A_FRAME = 16, FOR_THE_SCHEDULER = 1 << 20 };

void check_stack_size(void) {
    word pointer = self->stack_pointer, asked = self->stack_size;
    if (!self->depth || pointer > self->frames[0].top)
        return;
    word used = self->frames[0].top - pointer, gaps = self->frames[self->depth - 1].gap_bytes;
    if (pointer < self->stack_low + FOR_THE_SCHEDULER && used - gaps <= asked)
        give_up("used more than the limit of 64 MB of stack");
    if (used + library.storage_size + FOR_THE_LIBRARY <= asked + gaps)
        return;
    char phrase[128];
    if (used + library.storage_size > asked + gaps + self->depth * HOOKS_ADD_TO_A_FRAME) {
        snprintf(phrase, sizeof phrase, "overflows the stack of %lu kB that it was given",
                 asked >> 10);
        self->site = users_site();
        fail(FAULT_CRASH, phrase);
    }
    snprintf(phrase, sizeof phrase,
             "needs a larger stack to be safe, as it came within 8 kB of filling its %lu kB",
             asked >> 10);
    doubt(phrase);
}
