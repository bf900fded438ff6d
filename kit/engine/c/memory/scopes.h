/* Goes ahead of every snippet, for the markers that program/compile/scopes.py puts in its blocks.
 */
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#else
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#endif

__attribute__((__nothrow__)) void __kit_enter_scope(char *marker);
__attribute__((__nothrow__)) void __kit_leave_scope(char *marker);
__attribute__((__nothrow__)) void __kit_note_array(void *frame, unsigned long start,
                                                   unsigned long size, unsigned long gap,
                                                   const char *name);
__attribute__((__nothrow__)) void __kit_end_unnamed(void *frame);
__attribute__((__nothrow__)) void __kit_note_member(unsigned long start, unsigned long size,
                                                    const char *name);
__attribute__((__nothrow__)) void __kit_forget_members(char *marker);

#ifdef __cplusplus
}
#define __kit_is_running() (!__builtin_is_constant_evaluated())
#define __kit_is_same(a, b) __is_same(const volatile __typeof__(a), const volatile __typeof__(b))
#else
#define __kit_is_running() 1
#define __kit_is_same(a, b) __builtin_types_compatible_p(__typeof__(a), __typeof__(b))
#endif

#define __kit_end_temporaries()                                                                    \
    (__kit_is_running() ? __kit_end_unnamed(__builtin_frame_address(0)) : (void)0)

/* Between a variable-length array and whatever lies above it. */
#define __kit_gap_on_stack(is_needed)                                                              \
    (__kit_is_running() && (is_needed) ? (void)__extension__({                                     \
        void *__kit_gap_beside __attribute__((__unused__)) = (__builtin_alloca)(16);               \
    })                                                                                             \
                                       : (void)0)

#define __kit_with_members(...)                                                                    \
    __extension__({                                                                                \
        char __kit_gap_call __attribute__((__cleanup__(__kit_forget_members)));                    \
        __VA_ARGS__;                                                                               \
    })

/* Only an array becomes a pointer of another type. */
#define __kit_member(member)                                                                       \
    __extension__({                                                                                \
        __typeof__(1 ? (member) : 0) __kit_gap_member = (member);                                  \
        if (__builtin_classify_type(__kit_gap_member) == __builtin_classify_type((void *)0) &&     \
            !__kit_is_same(member, __kit_gap_member))                                              \
            __kit_note_member((unsigned long)__kit_gap_member, sizeof(member), #member);           \
        __kit_gap_member;                                                                          \
    })

#define __builtin_alloca(size)                                                                     \
    __extension__({                                                                                \
        unsigned long __kit_size = (size);                                                         \
        char *__kit_block = (char *)__builtin_alloca(__kit_size + 32) + 16;                        \
        __kit_note_array(__builtin_frame_address(0), (unsigned long)__kit_block, __kit_size, 16,   \
                         "a block from alloca");                                                   \
        (void *)__kit_block;                                                                       \
    })
