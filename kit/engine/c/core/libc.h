/* For the models of C library calls that neither block nor synchronise. The compiler's hooks do not
 * see into the library, so each model states the memory that its call uses. A call is one access.
 */
#pragma once
#include "runtime.h"

#define ENTER_CALL()                                                                               \
    ENTER();                                                                                       \
    bool is_touch = begin_access()

/* `uses` are statements made of the macros below. */
#define MODEL(type, name, parameters, uses, result)                                                \
    EXPORT type __wrap_##name parameters {                                                         \
        ENTER_CALL();                                                                              \
        uses;                                                                                      \
        return result;                                                                             \
    }

/* A call that makes no difference under the scheduler. */
#define CONSTANT(name, result)                                                                     \
    EXPORT long __wrap_##name(void) {                                                              \
        return result;                                                                             \
    }

/* Another name by which the C library's headers may call a function. */
#define ALIAS(name, original)                                                                      \
    EXPORT __typeof__(__wrap_##original) __wrap_##name __attribute__((alias("__"                   \
                                                                            "wrap_" #original)));

#define READS(address, size) observe((word)(address), size, ACCESS_READ, is_touch)
#define READS_STRING(text) read_string(text, NO_LIMIT, is_touch)
/* Comes just before the store, with no other write in between. */
#define WRITES(address, size) observe((word)(address), size, ACCESS_WRITE, is_touch)
/* For a store that has been made already. */
#define WROTE(address, size) (WRITES(address, size), note_change((word)(address), size))

#define NO_LIMIT ((size_t)1 << 40)
size_t read_string(const char *text, size_t limit, bool is_touch);
