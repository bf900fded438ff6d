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

#ifdef __cplusplus
}
#endif

#define __builtin_alloca(size)                                                                     \
    __extension__({                                                                                \
        unsigned long __kit_size = (size);                                                         \
        char *__kit_block = (char *)__builtin_alloca(__kit_size + 32) + 16;                        \
        __kit_note_array(__builtin_frame_address(0), (unsigned long)__kit_block, __kit_size, 16,   \
                         "a block from alloca");                                                   \
        (void *)__kit_block;                                                                       \
    })
