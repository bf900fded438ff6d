/* Whether it could matter that a thread gets the addresses of one that has ended.
 *
 * glibc gives it that thread's stack and thread-local variables along with its id. Here they always
 * differ, so that every late use is found. The program could tell only if one thread meets the
 * addresses of both, and then a pass is in doubt. */
#include "memory/memory.h"

/* Whose addresses each thread has loaded after their end. The last is for Python, all in one. */
static bool has_met[MAX_THREADS + 1][MAX_THREADS];

static void compare(const struct thread *one, const struct thread *other) {
    if (!one || !other || one == other || !one->id || !other->id)
        return;
    const struct thread *earlier = one->id < other->id ? one : other;
    if (earlier->is_detached || earlier->state == THREAD_ENDED)
        need_feature(FEATURE_IDENTITIES);
    if (one->identity == other->identity)
        doubt("still has the address of an ended thread's variable, which may now be the address "
              "of a later thread's");
}

/* What lies over a thread's frames is the C library's, such as errno. */
static const struct thread *thread_local_owner(word address) {
    const struct thread *owner = stack_owner(address);
    if (!owner)
        return storage_owner(address);
    return owner->frames && address >= owner->frames[0].top ? owner : NULL;
}

static bool compare_with_variable(word value, const void *owner) {
    compare(owner, thread_local_owner(value));
    return false;
}

static void meet(bool *met, const struct thread *owner) {
    compare(owner, self);
    FOR_EACH_THREAD(thread) {
        if (met[thread->id])
            compare(owner, thread);
    }
}

static const struct thread *owner_of(word address) {
    return in_heap(address) ? NULL : stack_owner(address) ?: storage_owner(address);
}

void note_loaded_thread_address(word value) {
    const struct thread *owner = report->thread_count > 2 ? owner_of(value) : NULL;
    if (!owner || !owner->id || owner == self)
        return;
    meet(has_met[self->id], owner);
    has_met[self->id][owner->id] |= owner->state == THREAD_ENDED;
    self->recollection.must_keep |= owner->state == THREAD_ENDED;
    if (thread_local_owner(value))
        any_in_own_variables(compare_with_variable, owner);
}

/* Python may keep a number anywhere. */
EXPORT void kit_note_address(word value) {
    note_block_address_in_python(value);
    const struct thread *owner = owner_of(value);
    if (owner) {
        meet(has_met[MAX_THREADS], owner);
        has_met[MAX_THREADS][owner->id] = true;
    }
}

/* The new thread has not run yet, so this is the only hook that its argument passes. */
void note_given_thread_address(const struct thread *thread, word value) {
    compare(owner_of(value), thread);
}
