// What a plain use of an _Atomic variable means.
#define LOAD(x) atomic_load_explicit(&(x), memory_order_seq_cst)
#define STORE(x, value) atomic_store_explicit(&(x), value, memory_order_seq_cst)
