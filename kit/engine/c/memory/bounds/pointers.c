/* The hooks for computing a pointer and for following one: see program/compile/pointer_hooks.py. */
#include "memory/memory.h"

struct dereference {
    const char *file;
    uint32_t line, column;
    const void *type;
    uint8_t alignment, kind;
};
enum { MEMBER_ACCESS = 3, MEMBER_CALL };
enum { LARGEST_STRUCT = 1 << 20 };

/* Each thread's latest, until its next access. gcc does not pass the pointer, and clang does. */
static struct following {
    const struct dereference *check;
    word pointer;
    word step; /* where one has led since */
} following[MAX_THREADS];

static bool is_clang;

static bool selects_member(const struct dereference *check) {
    return check && (check->kind == MEMBER_ACCESS || check->kind == MEMBER_CALL);
}

/* These hooks may come between a store's hook and the store, so they do not ENTER. */
#define SITE() ((word)__builtin_return_address(0) - 1 - library.base)

static void take_step(word base, word result, word site, bool is_certain) {
    if (note_leap(base, result, site, is_certain)) {
        word last = self->site;
        self->site = site;
        doubt("computes a pointer far outside the variable or block that it came from");
        self->site = last;
    }
}

static void follow_to_struct(word pointer, word site) {
    word last = self->site;
    self->site = site;
    check_stray(pointer, 0);
    self->site = last;
}

EXPORT void __ubsan_handle_pointer_overflow(const void *check, word base, word result) {
    (void)check;
    if (!self)
        return;
    struct following *own = &following[self->id];
    if (selects_member(own->check) && !own->pointer)
        follow_to_struct(base, SITE()); /* to gcc, `p->id` is a step too */
    else
        note_stray(base, result, SITE());
    *own = (struct following){.step = result};
    take_step(base, result, SITE(), true);
}

EXPORT void __ubsan_handle_type_mismatch_v1(const struct dereference *check, word pointer) {
    if (!self)
        return;
    struct following *own = &following[self->id], last = *own;
    *own = (struct following){check, pointer, 0};
    is_clang |= pointer != 0;
    if (pointer && selects_member(check))
        follow_to_struct(pointer, SITE());
    /* To clang, `p->id` is a second check at one spot. All of a macro is one spot, though, so this
     * counts only where it looks like a block that is too small for its struct. */
    if (selects_member(last.check) && !selects_member(check) && in_heap(last.pointer) &&
        pointer - last.pointer < LARGEST_STRUCT && last.check->line == check->line &&
        last.check->column == check->column) {
        note_leap(last.pointer, pointer, SITE(), false);
        own->check = NULL;
    }
}

/* Comes after the checks that need no pointer. */
void check_pointer(word address, word size, enum access access) {
    struct following *own = &following[self->id];
    check_leap(address, access);
    if (own->check && !selects_member(own->check))
        check_stray(address, size);
    else if (own->check && !own->pointer)
        check_stray(address, 0);
    else if (access & (ACCESS_ATOMIC | ACCESS_QUIET) || (is_clang && own->step == address))
        check_fresh_stray(address, size); /* clang has no check on `p[i]++` */
    *own = (struct following){0};
}
