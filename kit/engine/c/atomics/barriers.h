/* Goes ahead of every snippet. The compiler gives the hooks a __sync built-in as a seq_cst
 * operation, but it is a full barrier: it orders the relaxed accesses round it too. */
#pragma GCC system_header

#ifdef __cplusplus
extern "C"
#endif
    __attribute__((__nothrow__)) void __kit_full_barrier(char *marker);

#define __kit_fenced(...)                                                                          \
    __extension__({                                                                                \
        char __kit_gap_barrier __attribute__((__cleanup__(__kit_full_barrier)));                   \
        __kit_full_barrier(0);                                                                     \
        __VA_ARGS__;                                                                               \
    })

#define __sync_fetch_and_add(...) __kit_fenced(__sync_fetch_and_add(__VA_ARGS__))
#define __sync_add_and_fetch(...) __kit_fenced(__sync_add_and_fetch(__VA_ARGS__))
#define __sync_fetch_and_sub(...) __kit_fenced(__sync_fetch_and_sub(__VA_ARGS__))
#define __sync_sub_and_fetch(...) __kit_fenced(__sync_sub_and_fetch(__VA_ARGS__))
#define __sync_fetch_and_or(...) __kit_fenced(__sync_fetch_and_or(__VA_ARGS__))
#define __sync_or_and_fetch(...) __kit_fenced(__sync_or_and_fetch(__VA_ARGS__))
#define __sync_fetch_and_and(...) __kit_fenced(__sync_fetch_and_and(__VA_ARGS__))
#define __sync_and_and_fetch(...) __kit_fenced(__sync_and_and_fetch(__VA_ARGS__))
#define __sync_fetch_and_xor(...) __kit_fenced(__sync_fetch_and_xor(__VA_ARGS__))
#define __sync_xor_and_fetch(...) __kit_fenced(__sync_xor_and_fetch(__VA_ARGS__))
#define __sync_fetch_and_nand(...) __kit_fenced(__sync_fetch_and_nand(__VA_ARGS__))
#define __sync_nand_and_fetch(...) __kit_fenced(__sync_nand_and_fetch(__VA_ARGS__))
#define __sync_bool_compare_and_swap(...) __kit_fenced(__sync_bool_compare_and_swap(__VA_ARGS__))
#define __sync_val_compare_and_swap(...) __kit_fenced(__sync_val_compare_and_swap(__VA_ARGS__))

/* What _mm_mfence and its kin come to. */
#define __builtin_ia32_mfence() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define __builtin_ia32_lfence() __atomic_thread_fence(__ATOMIC_ACQUIRE)
#define __builtin_ia32_sfence() __atomic_thread_fence(__ATOMIC_RELEASE)
