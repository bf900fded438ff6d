/* malloc and free, and the lifetime of a thread's variables. No address is ever reused, so a
 * dangling pointer always leads to the block that it came from. */
#include "runtime.h"

/* Each thread has an arena of its own, so that addresses do not depend on the schedule. */
enum { ARENA_BYTES = 1 << 28, RED_ZONE = 64, MAX_BLOCKS = ARENA_BYTES / RED_ZONE };
enum { POISONED_BYTES = 1 << 16 };

/* Using a block reads this made-up byte, and freeing it writes there, so that the two conflict. */
#define LIFE_OF(block) ((word)1 << 55 | (block)->start)

struct block {
    word start, size;
    bool is_freed;
};

static struct arena {
    struct block *blocks;
    word count, used, opened, opened_for_blocks;
    struct block thread_storage, stack;
} arenas[MAX_THREADS];
static word heap;

void reserve_heap(void) {
    heap = (word)reserve((word)MAX_THREADS * ARENA_BYTES);
    word table_bytes = (word)MAX_THREADS * MAX_BLOCKS * sizeof(struct block);
    struct block *blocks = guard(reserve(table_bytes), table_bytes);
    for (word id = 0; id < MAX_THREADS; id++)
        arenas[id].blocks = blocks + id * MAX_BLOCKS;
}

void *allocate_block(word size, word alignment) {
    struct arena *arena = &arenas[self->id];
    word base = heap + self->id * ARENA_BYTES;
    word start = (base + arena->used + 2 * RED_ZONE + alignment - 1) & -alignment;
    if (size > ARENA_BYTES || start + size + RED_ZONE > base + ARENA_BYTES)
        give_up("allocated more than the limit of 256 MB for a thread");
    arena->used = start + size - base;
    open_memory((void *)base, &arena->opened, arena->used + RED_ZONE);
    open_memory(arena->blocks, &arena->opened_for_blocks,
                (arena->count + 1) * sizeof(struct block));
    arena->blocks[arena->count++] = (struct block){start, size, false};
    note_progress();
    JOURNAL(EVENT_ALLOCATE, start, size);
    return (void *)start;
}

/* The block that an address is in, or else the one that it is nearest to. */
static struct block *heap_block(word address) {
    if (address - heap >= (word)MAX_THREADS * ARENA_BYTES)
        return NULL;
    struct arena *arena = &arenas[(address - heap) / ARENA_BYTES];
    word low = 0, high = arena->count;
    while (high - low > 1) {
        word middle = (low + high) / 2;
        if (arena->blocks[middle].start - RED_ZONE <= address)
            low = middle;
        else
            high = middle;
    }
    return arena->count ? &arena->blocks[low] : NULL;
}

static struct block *storage_block(word address) {
    for (word i = 0; library.storage_size && i < report->thread_count; i++)
        if (address - arenas[i].thread_storage.start < arenas[i].thread_storage.size)
            return &arenas[i].thread_storage;
    return NULL;
}

static struct block *foreign_stack(word address) {
    bool is_own = address >= self->stack_low && address < self->stack_high;
    for (word i = 1; !is_own && !in_library(address) && i < report->thread_count; i++)
        if (address - arenas[i].stack.start < arenas[i].stack.size)
            return &arenas[i].stack;
    return NULL;
}

bool block_bounds(word address, word *start, word *size) {
    struct block *block = heap_block(address);
    if (!block && !(block = storage_block(address)))
        return false;
    *start = block->start;
    *size = block->size;
    return true;
}

static void use_life(struct block *block, enum access access, bool is_touch) {
    if (is_touch)
        touch_memory(LIFE_OF(block), 1, access & ACCESS_WRITE);
    check_races(LIFE_OF(block), 1, access | ACCESS_QUIET, 0);
    if (access & ACCESS_WRITE)
        note_change(LIFE_OF(block), 1);
    else
        watch_memory(LIFE_OF(block), 1);
}

void check_block(word address, word size, enum access access, bool is_touch) {
    struct block *block = heap_block(address);
    bool is_heap = block;
    if (!block && !(block = storage_block(address)) && !(block = foreign_stack(address)))
        return;
    use_life(block, ACCESS_READ, is_touch);
    bool writes = access & ACCESS_WRITE;
    if (block->is_freed && !is_heap)
        fail(FAULT_USE_AFTER_FREE, address, "uses {}, whose thread has ended");
    if (block->is_freed)
        fail(FAULT_USE_AFTER_FREE, address,
             access == ACCESS_QUIET ? "uses {} after it was freed"
             : writes               ? "writes {} after it was freed"
                                    : "reads {} after it was freed");
    if (address < block->start || address + size > block->start + block->size)
        fail(FAULT_CRASH, address,
             writes ? "writes {}, which is outside its heap block"
                    : "reads {}, which is outside its heap block");
}

void check_object(const void *object) {
    check_block((word)object, 1, ACCESS_QUIET, true);
}

static struct block *block_to_free(void *pointer, bool is_touch) {
    struct block *block = heap_block((word)pointer);
    if (!block || block->start != (word)pointer)
        fail(FAULT_CRASH, (word)pointer, "frees {}, which malloc did not return");
    use_life(block, ACCESS_WRITE, is_touch);
    if (block->is_freed)
        fail(FAULT_USE_AFTER_FREE, (word)pointer, "frees {} a second time");
    return block;
}

static void free_block(struct block *block) {
    JOURNAL(EVENT_FREE, block->start, 0);
    block->is_freed = true;
}

/* Fresh memory is not zero, so that code which counts on that does not pass by luck. */
static void *allocate_poisoned(word size, word alignment) {
    return memset(allocate_block(size, alignment), POISON,
                  size < POISONED_BYTES ? size : POISONED_BYTES);
}

EXPORT void *__wrap_malloc(size_t size) {
    ENTER();
    return allocate_poisoned(size, 16);
}

EXPORT void *__wrap_calloc(size_t count, size_t size) {
    ENTER();
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? NULL : allocate_block(bytes, 16);
}

static void *reallocate(void *pointer, size_t size) {
    if (!pointer)
        return allocate_poisoned(size, 16);
    struct block *old = block_to_free(pointer, begin_access());
    void *moved = NULL;
    if (size)
        moved = memcpy(allocate_poisoned(size, 16), pointer, size < old->size ? size : old->size);
    free_block(old);
    return moved;
}

EXPORT void *__wrap_realloc(void *pointer, size_t size) {
    ENTER();
    return reallocate(pointer, size);
}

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

EXPORT void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    ENTER();
    return allocate_aligned(alignment, size);
}

EXPORT void *__wrap_memalign(size_t alignment, size_t size) {
    ENTER();
    return allocate_aligned(alignment, size);
}

EXPORT void *__wrap_valloc(size_t size) {
    ENTER();
    return allocate_aligned(getpagesize(), size);
}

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
    ENTER();
    if (pointer)
        free_block(block_to_free(pointer, begin_access()));
}

void adopt_thread_stack(const struct thread *thread) {
    arenas[thread->id].stack =
        (struct block){thread->stack_low, thread->stack_high - thread->stack_low, false};
}

void adopt_thread_storage(void) {
    extern void *__tls_get_addr(word[2]);
    if (!library.storage_size)
        return;
    word start = (word)__tls_get_addr((word[2]){library.storage_module, 0});
    arenas[self->id].thread_storage = (struct block){start, library.storage_size, false};
    JOURNAL(EVENT_STORAGE, start, library.storage_size);
}

void retire_thread_storage(void) {
    struct block *blocks[] = {&arenas[self->id].thread_storage, &arenas[self->id].stack};
    for (size_t i = 0; i < 2; i++) {
        if (blocks[i]->size) {
            use_life(blocks[i], ACCESS_WRITE, true);
            blocks[i]->is_freed = true;
        }
    }
}
