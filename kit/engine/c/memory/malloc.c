/* malloc, free and their kin. */
#include "memory/memory.h"

/* Fresh memory is not zero, so that code which counts on that does not pass by luck. */
static void *allocate_poisoned(word size, word alignment) {
    void *block = allocate_block(size, alignment);
    if (size > POISONED_BYTES)
        size = heap_block((word)block)->poisoned = POISONED_BYTES;
    return memset(block, POISON, size);
}

WRAP_WITH(size, void *, malloc, (size_t size), allocate_poisoned(size, 16))

EXPORT void *__wrap_calloc(size_t count, size_t size) {
    ENTER_STATELESS();
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? NULL : allocate_block(bytes, 16);
}

static void *reallocate(void *pointer, size_t size) {
    if (!pointer)
        return allocate_poisoned(size, 16);
    word old_size = check_before_freeing(pointer, begin_access());
    void *moved = NULL;
    if (size) {
        word kept = size < old_size ? size : old_size;
        check_block((word)pointer, kept, ACCESS_QUIET, false); /* so that all of it is poisoned */
        moved = memcpy(allocate_poisoned(size, 16), pointer, kept);
        if (kept > POISONED_BYTES)
            heap_block((word)moved)->poisoned = kept;
    }
    free_block(pointer);
    return moved;
}

WRAP_WITH(mix((word)pointer, size), void *, realloc, (void *pointer, size_t size),
          reallocate(pointer, size))

EXPORT void *__wrap_reallocarray(void *pointer, size_t count, size_t size) {
    ENTER();
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes))
        return reallocate(pointer, bytes);
    errno = ENOMEM;
    return NULL;
}

static bool is_power_of_two(size_t number) {
    return number && !(number & (number - 1));
}

static void *allocate_aligned(size_t alignment, size_t size) {
    if (is_power_of_two(alignment))
        return allocate_poisoned(size, alignment < 16 ? 16 : alignment);
    errno = EINVAL;
    return NULL;
}

WRAP(void *, aligned_alloc, (size_t alignment, size_t size), allocate_aligned(alignment, size))
WRAP(void *, memalign, (size_t alignment, size_t size), allocate_aligned(alignment, size))
WRAP(void *, valloc, (size_t size), allocate_aligned(getpagesize(), size))

EXPORT void *__wrap_pvalloc(size_t size) {
    ENTER();
    size_t page = getpagesize();
    return allocate_aligned(page, size > ARENA_BYTES ? size : (size + page - 1) & -page);
}

EXPORT int __wrap_posix_memalign(void **into, size_t alignment, size_t size) {
    ENTER();
    if (!is_power_of_two(alignment) || alignment < sizeof *into)
        return EINVAL;
    void *block = allocate_aligned(alignment, size);
    plain_access(into, sizeof *into, ACCESS_WRITE);
    *into = block;
    return 0;
}

EXPORT size_t __wrap_malloc_usable_size(void *pointer) {
    ENTER();
    word start, size = 0;
    check_block((word)pointer, 0, ACCESS_QUIET, begin_access());
    block_bounds((word)pointer, &start, &size);
    return size;
}

EXPORT void __wrap_free(void *pointer) {
    ENTER_WITH(pointer);
    if (pointer) {
        check_before_freeing(pointer, begin_access());
        free_block(pointer);
    }
}
