#define MB atomic_thread_fence(memory_order_seq_cst)
#define WMB atomic_thread_fence(memory_order_seq_cst)
