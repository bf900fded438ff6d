/* Holds a thread to the size of stack that it asked for. Its real stack is larger, as the scheduler
 * and the gaps between variables need room too. */
#include "memory/memory.h"

#include <stdio.h>

/* glibc keeps the thread's own record in its stack, and a call such as printf needs some more. */
enum { FOR_THE_LIBRARY = 8 << 10 };
enum { FOR_THE_SCHEDULER = 1 << 20 };

/* Another build has other temporaries. So it overflows for certain if its variables alone do. */
void check_stack_size(void) {
    word pointer = self->stack_pointer, asked = self->stack_size;
    if (!self->depth || pointer > self->frames[0].top)
        return;
    const struct frame *frame = &self->frames[self->depth - 1];
    word used = self->frames[0].top - pointer - frame->gap_bytes + library.storage_size;
    char phrase[128];
    if (used - frame->other_bytes > asked) {
        snprintf(phrase, sizeof phrase, "overflows its stack of %lu kB", asked >> 10);
        self->site = users_site();
        fail(FAULT_CRASH, phrase);
    }
    if (pointer < self->stack_low + FOR_THE_SCHEDULER)
        give_up("used more than the limit of 64 MB of stack");
    if (used + FOR_THE_LIBRARY > asked) {
        snprintf(phrase, sizeof phrase, "may need a larger stack than the %lu kB that it asked for",
                 asked >> 10);
        doubt(phrase);
    }
}
