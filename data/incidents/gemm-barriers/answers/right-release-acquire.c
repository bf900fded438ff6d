void share_block(int b, int readers) {
    for (int i = 0; i < readers; i++)
        while (atomic_load_explicit(&working[i], memory_order_acquire)) YIELDING;
    OCOPY(b, &buffer);
    for (int i = 0; i < readers; i++)
        atomic_store_explicit(&working[i], &buffer, memory_order_release);
}

void use_block(int a, int me) {
    int *packed;
    while (!(packed = atomic_load_explicit(&working[me], memory_order_acquire))) YIELDING;
    c[me] += KERNEL(a, packed);
    atomic_store_explicit(&working[me], NULL, memory_order_release);
}
