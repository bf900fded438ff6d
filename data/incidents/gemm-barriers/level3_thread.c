// One thread packs a block of matrix B, and lends it to the threads that multiply by it.
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define MB atomic_thread_fence(memory_order_acq_rel)
#define WMB atomic_thread_fence(memory_order_release)
#define YIELDING sched_yield()

// Upstream's volatile: each access really happens, and none asks for any ordering.
#define LOAD(x) atomic_load_explicit(&(x), memory_order_relaxed)
#define STORE(x, value) atomic_store_explicit(&(x), value, memory_order_relaxed)

enum { MAX_READERS = 2 };

static int buffer;                          // the packed block
static _Atomic(int *) working[MAX_READERS]; // its address, while that reader may use it
static int c[MAX_READERS];                  // each reader's part of the result

// Ours. Until it is set, the buffer is accessed as a relaxed atomic.
static bool is_plain;

static void OCOPY(int b, int *packed) {
    if (is_plain)
        *packed = b;
    else
        __atomic_store_n(packed, b, __ATOMIC_RELAXED);
}

static int KERNEL(int a, int *packed) {
    if (is_plain) return a * *packed;
    return a * __atomic_load_n(packed, __ATOMIC_RELAXED);
}

void share_block(int b, int readers) {
    for (int i = 0; i < readers; i++)
        while (LOAD(working[i])) { YIELDING; MB; }
    OCOPY(b, &buffer);
    for (int i = 0; i < readers; i++) STORE(working[i], &buffer);
    WMB;
}

void use_block(int a, int me) {
    while (!LOAD(working[me])) { YIELDING; MB; }
    c[me] += KERNEL(a, LOAD(working[me]));
    STORE(working[me], NULL);
    WMB;
}

int result(int reader) { return c[reader]; }
void make_buffer_plain(void) { is_plain = true; }
