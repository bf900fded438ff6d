/* Finds the loops of a C++ function. The macros of memory/loops.h do not fit them, so the compiler
 * calls a hook in every basic block, and a jump back is taken for the head of a loop. */
#include "memory/memory.h"

enum { MAX_FOLLOWED_CALLS = 128 };

/* The calls under way in each thread, with the block that each last entered. */
static struct calls {
    word count;
    struct call {
        word frame, return_address, block;
    } stack[MAX_FOLLOWED_CALLS];
} *calls_of[MAX_THREADS];

static __attribute__((used)) bool jumps_back(const word *frame, word block) {
    if (!self)
        return false;
    /* clang calls no hook for a function that an exception leaves. */
    while (self->depth && self->frames[self->depth - 1].pointer < (word)frame)
        leave_frame();
    if (!calls_of[self->id])
        calls_of[self->id] = allocate(sizeof(struct calls));
    struct calls *calls = calls_of[self->id];
    while (calls->count && calls->stack[calls->count - 1].frame < (word)frame)
        calls->count--;
    bool is_repeat = false;
    if (calls->count && calls->stack[calls->count - 1].frame == (word)frame) {
        const struct call *last = &calls->stack[--calls->count];
        is_repeat = last->return_address == frame[1] && block <= last->block;
    }
    if (calls->count < MAX_FOLLOWED_CALLS)
        calls->stack[calls->count++] = (struct call){(word)frame, frame[1], block};
    return is_repeat;
}

DEFINE_BLOCK_HOOK(jumps_back, __kit_loop_head)
