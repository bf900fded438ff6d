/* The program's memory: the compiler's hooks, the race detector, atomics, the heap and frames.
 *
 * Invariants:
 * - Every access, by the snippet or by a model on its behalf, goes through `observe`.
 * - A hook comes before its store, so the value is looked at only in the next `finish_write`.
 * - No address is ever reused, so a dangling pointer always leads to the block that it came from.
 * - Each thread allocates from an arena of its own, so addresses do not depend on the schedule.
 */
#pragma once
#include "core/core.h"

/* Opens every function that the snippet calls. */
#define ENTER() enter_from_c((word)__builtin_return_address(0) - 1)

/* Takes the place of the function `name`, if one expression says all that it does. */
#define WRAP(type, name, parameters, result)                                                       \
    EXPORT type __wrap_##name parameters {                                                         \
        ENTER();                                                                                   \
        return result;                                                                             \
    }

/* Likewise for one that does `call` and returns 0. */
#define SUCCEEDS(name, parameters, call) WRAP(int, name, parameters, (call, 0))

enum access { ACCESS_READ = 0, ACCESS_WRITE = 1, ACCESS_ATOMIC = 2, ACCESS_QUIET = 4 };

/* races.c */
void check_races(word address, word size, enum access access, word journal_offset);
void forget_accesses(word address, word size);
void note_change(word address, word size);
void use_made_up_byte(word address, enum access access, bool is_touch);

/* heap.c */
enum { ARENA_BYTES = 1 << 28 };
void reserve_heap(void);
void *allocate_block(word size, word alignment);
word check_before_freeing(void *pointer, bool is_touch);
void free_block(void *pointer);
void check_block(word address, word size, enum access access, bool is_touch);
void check_object(const void *object); /* a mutex or the like */
bool block_bounds(word address, word *start, word *size);
void adopt_thread_stack(const struct thread *thread);
void adopt_thread_storage(void);
void retire_thread_storage(void);

/* accesses.c */
void enter_from_c(word pc);
bool begin_access(void); /* whether it was a scheduling point, and so must be a touch */
void observe(word address, word size, enum access access, bool is_touch);
void observe_in_order(word address, word size, enum access access);
void plain_access(const void *address, word size, enum access access);
bool use_hidden_state(const void *state, enum access access); /* returns as begin_access does */
void finish_write(void);

/* frames.c */
void leave_all_frames(void);
EXPORT void __kit_loop_head(void);
