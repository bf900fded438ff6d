/* Finds the user's line behind code of the standard library, and the loops of a C++ function. */
#include "cxx.h"
#include "runtime.h"

/* With this added, a site leads to the name of a thread started there. See debug_info.py. */
#define THREAD_NAMES ((word)1 << 56)

enum { MAX_FOLLOWED_CALLS = 128 };

word users_site(void) {
    if (!self->depth)
        return 0; /* as when main has returned, and destructors are due */
    if (line_at(self->site)->place)
        return self->site;
    word sites[MAX_FRAMES], count = capture_frames(sites);
    for (word i = 0; i < count; i++)
        if (line_at(sites[i])->place)
            return sites[i];
    return self->site;
}

/* Every std::thread starts in the same function, so it is named by the line that starts it. */
word thread_name(word entry) {
    word place = line_at(entry - library.base)->place;
    return (place ? place : line_at(THREAD_NAMES + users_site())->place) >> PLACE_LINE_BITS;
}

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
        self->depth--;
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

/* The macros of loops.h do not fit C++'s loops, so there the compiler calls this in every basic
 * block. The loops that it writes itself, as over an array's destructors, count in a register. So
 * those that outlast a call go on the stack, where spins.c looks for a loop's state. */
#ifdef __x86_64__
#define PUSH(name) "push %" name "\n.cfi_adjust_cfa_offset 8\n"
__asm__(".text\n"
        ".globl __sanitizer_cov_trace_pc\n"
        ".type __sanitizer_cov_trace_pc, @function\n"
        "__sanitizer_cov_trace_pc:\n"
        ".cfi_startproc\n"
        "    mov %rbp, %rdi\n"
        "    mov (%rsp), %rsi\n" PUSH("rbx") PUSH("r12") PUSH("r13") PUSH("r14")
            PUSH("r15") "    call jumps_back\n"
                        "    test %al, %al\n"
                        "    jz 1f\n"
                        "    call __kit_loop_head@PLT\n"
                        "1:  add $40, %rsp\n"
                        ".cfi_adjust_cfa_offset -40\n"
                        "    ret\n"
                        ".cfi_endproc\n");
#else
void __kit_loop_head(void);

EXPORT void __sanitizer_cov_trace_pc(void) {
    __builtin_unwind_init();
    if (jumps_back(*(word **)__builtin_frame_address(0), (word)__builtin_return_address(0)))
        __kit_loop_head();
    __asm__ volatile(""); /* a tail call would take the registers off the stack first */
}
#endif
