/* Python's arenas and stack chunks. They come from a pool, since a process cannot be rewound once
 * it has asked the kernel for memory, or given some back. */
#include "cpython/cpython.h"

static struct pool pool;

/* They come in a few sizes. */
static struct spare {
    struct spare *next;
    size_t bytes;
} *spares;

static void *allocate_for_python(void *context, size_t bytes) {
    (void)context;
    for (struct spare **link = &spares, *spare; (spare = *link); link = &spare->next) {
        if (spare->bytes == bytes) {
            *link = spare->next;
            return spare;
        }
    }
    return take_from(&pool, bytes);
}

static void free_for_python(void *context, void *memory, size_t bytes) {
    (void)context;
    *(struct spare *)memory = (struct spare){spares, bytes};
    spares = memory;
}

struct python_allocator {
    void *context;
    void *(*allocate)(void *, size_t);
    void (*free)(void *, void *, size_t);
};
extern void PyObject_SetArenaAllocator(struct python_allocator *allocator);

void take_over_python_arenas(void) {
    pool.start = reserve(POOL_BYTES);
    PyObject_SetArenaAllocator(
        &(struct python_allocator){NULL, allocate_for_python, free_for_python});
}
