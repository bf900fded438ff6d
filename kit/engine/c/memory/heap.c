/* The lifetimes of heap blocks and of a thread's variables. */
#include "memory/memory.h"

enum { MAX_BLOCKS = ARENA_BYTES / RED_ZONE };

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

void check_block(word address, word size, enum access access, bool is_touch) {
    struct block *block = heap_block(address);
    bool is_heap = block;
    if (!block && !(block = storage_block(address)) && !(block = foreign_stack(address)))
        return;
    use_made_up_byte(LIFE_OF(block), ACCESS_READ, is_touch);
    enum action attempt = access & ACCESS_WRITE ? ACTION_WRITE : ACTION_READ;
    if (block->is_freed && !is_heap)
        breach(ACTION_USE, (void *)address, FLAW_THREAD_ENDED);
    if (block->is_freed)
        breach(access == ACCESS_QUIET ? ACTION_USE : attempt, (void *)address, FLAW_FREED);
    if (address < block->start || address + size > block->start + block->size)
        breach(attempt, (void *)address, FLAW_OUTSIDE_BLOCK);
}

void check_object(const void *object) {
    check_block((word)object, 1, ACCESS_QUIET, true);
}

/* Returns its size. The caller may still copy from it, and then calls free_block. */
word check_before_freeing(void *pointer, bool is_touch) {
    struct block *block = heap_block((word)pointer);
    if (!block || block->start != (word)pointer)
        breach(ACTION_FREE, pointer, FLAW_NOT_ALLOCATED);
    use_made_up_byte(LIFE_OF(block), ACCESS_WRITE, is_touch);
    if (block->is_freed)
        breach(ACTION_FREE, pointer, FLAW_FREED_TWICE);
    return block->size;
}

void free_block(void *pointer) {
    JOURNAL(EVENT_FREE, pointer, 0);
    heap_block((word)pointer)->is_freed = true;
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
            use_made_up_byte(LIFE_OF(blocks[i]), ACCESS_WRITE, true);
            blocks[i]->is_freed = true;
        }
    }
}
