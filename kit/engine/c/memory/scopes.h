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
__attribute__((__nothrow__)) void __kit_note_no_return(void);
__attribute__((__nothrow__)) void __kit_note_member(unsigned long start, unsigned long size,
                                                    const char *name);
__attribute__((__nothrow__)) void __kit_forget_members(char *marker);
__attribute__((__nothrow__)) void *__kit_expose_member(const volatile void *array,
                                                       unsigned long size,
                                                       unsigned long element_size, int has_records,
                                                       const char *name, unsigned long struct_size);
__attribute__((__nothrow__)) void *__kit_expose_neighbour(const volatile void *member);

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
#define __kit_member(name, member)                                                                 \
    __extension__({                                                                                \
        __typeof__(1 ? (member) : 0) __kit_gap_member = (member);                                  \
        if (__builtin_classify_type(__kit_gap_member) == __builtin_classify_type((void *)0) &&     \
            !__kit_is_same(member, __kit_gap_member))                                              \
            __kit_note_member((unsigned long)__kit_gap_member, sizeof(member), name);              \
        __kit_gap_member;                                                                          \
    })

/* The same member, with the same type, and with no variable that a spin would see change. */
#ifdef __cplusplus
template <class T> struct __kit_shape {
    enum : unsigned long {
        __size = 0,
        __element = sizeof(T),
        __has_records = __is_class(T) || __is_union(T)
    };
};
template <class T, unsigned long N> struct __kit_shape<T[N]> : __kit_shape<T> {
    enum : unsigned long { __size = sizeof(T[N]) };
};
template <template <class, unsigned long> class Array, class T, unsigned long N>
struct __kit_shape<Array<T, N>> : __kit_shape<T> {
    enum : unsigned long { __size = sizeof(Array<T, N>) };
};
template <template <class, unsigned long> class Array, class T, unsigned long N>
struct __kit_shape<const Array<T, N>> : __kit_shape<Array<T, N>> {};
#define __kit_shape_of(member) ::__kit_shape<__typeof__(member)>
#define __kit_exposed(member, ...)                                                                 \
    (*(__typeof__(member) *)__kit_expose_member(                                                   \
        __builtin_addressof(member), __kit_shape_of(member)::__size,                               \
        __kit_shape_of(member)::__element, __kit_shape_of(member)::__has_records, __VA_ARGS__))
#else
#define __kit_is_array(member)                                                                     \
    (__builtin_classify_type(member) == __builtin_classify_type("") &&                             \
     !__kit_is_same(member, ((void)0, member)))
#define __kit_if_array(member) __builtin_choose_expr(__kit_is_array(member), member, "")
#define __kit_element_size(first) (__kit_is_array(first) ? 0 : sizeof(first))
#define __kit_is_record(first) (__builtin_classify_type(first) >= 12)
#define __kit_exposed(member, ...)                                                                 \
    __builtin_choose_expr(__kit_is_array(member),                                                  \
                          *(__typeof__(member) *)__kit_expose_member(                              \
                              __kit_if_array(member), sizeof(member),                              \
                              __kit_element_size(*__kit_if_array(member)),                         \
                              __kit_is_record(*__kit_if_array(member)), __VA_ARGS__),              \
                          member)
#endif

#define __kit_exposed_neighbour(member) (*(__typeof__(member) *)__kit_expose_neighbour(&(member)))

#define __kit_joined(left, right) left##right
#define __kit_unexpanded /* keeps a name from being taken for a call of the macro in build.py */
#define __kit_at_load(number)                                                                      \
    __attribute__((__constructor__, __no_instrument_function__,                                    \
                   __no_sanitize__ __kit_unexpanded("thread"))) static void                        \
    __kit_joined(__kit_start_, number)(void)

#define __builtin_alloca(size)                                                                     \
    __extension__({                                                                                \
        unsigned long __kit_size = (size);                                                         \
        char *__kit_block = (char *)__builtin_alloca(__kit_size + 32) + 16;                        \
        __kit_note_array(__builtin_frame_address(0), (unsigned long)__kit_block, __kit_size, 16,   \
                         "a block from alloca");                                                   \
        (void *)__kit_block;                                                                       \
    })
