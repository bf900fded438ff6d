/* atomic_init is a plain write, though the compilers' own headers make it a relaxed store. */
#pragma GCC system_header
#include_next <stdatomic.h>

#if !defined __cplusplus && defined atomic_init
#undef atomic_init
#define atomic_init(object, ...)                                                                   \
    ((void)(*(__typeof__((void)0, *(object)) *)(object) = (__VA_ARGS__)))
#endif
