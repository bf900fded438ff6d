/* The runtime's own memory, kept apart from the program's. */
#include "core/core.h"

#include <sys/mman.h>

enum { OPENED_AT_ONCE = 1 << 20, MAX_GUARDED = 8 };

struct map_slot {
    word key;
    void *value;
};

static void *map_memory(size_t bytes, int protection, int sharing) {
    void *memory = mmap(NULL, bytes, protection, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        give_up("could not get memory from the system");
    return memory;
}

void *reserve(size_t bytes) {
    return map_memory(bytes, PROT_NONE, MAP_PRIVATE);
}

/* A wild write here could make a failing run look like any other, so the hooks stop it. */
static struct guarded {
    word start, end;
} guarded[MAX_GUARDED];
static word guarded_count;

void *guard(void *memory, size_t bytes) {
    guarded[guarded_count++] = (struct guarded){(word)memory, (word)memory + bytes};
    return memory;
}

bool is_guarded(word address, word size) {
    for (word i = 0; i < guarded_count; i++)
        if (address < guarded[i].end && address + size > guarded[i].start)
            return true;
    return false;
}

void *reserve_shared(size_t bytes) {
    return guard(map_memory(bytes, PROT_READ | PROT_WRITE, MAP_SHARED), bytes);
}

/* Rewinding looks through all memory that is open, so no more is opened than is used. */
void open_memory(void *start, word *opened, word needed) {
    if (needed <= *opened)
        return;
    *opened = (needed + OPENED_AT_ONCE - 1) & -(word)OPENED_AT_ONCE;
    if (own_system_call(SYS_mprotect, (long)start, *opened, PROT_READ | PROT_WRITE, 0) != 0)
        give_up("could not get memory from the system");
}

static struct pool own_pool;

void *take_from(struct pool *pool, size_t bytes) {
    bytes = (bytes + 15) & ~(size_t)15;
    if (pool->used + bytes > POOL_BYTES)
        give_up("used more than the limit of 1 GB of memory");
    pool->used += bytes;
    open_memory(pool->start, &pool->opened, pool->used);
    return pool->start + pool->used - bytes;
}

void reserve_store(void) {
    extern char __ehdr_start[] __attribute__((visibility("hidden")));
    extern char _end[] __attribute__((visibility("hidden")));
    guard(__ehdr_start, _end - __ehdr_start);
    own_pool.start = guard(reserve(POOL_BYTES), POOL_BYTES);
}

void *allocate(size_t bytes) {
    return take_from(&own_pool, bytes);
}

static struct map_slot *slot_for(const struct map *map, word key) {
    for (word index = scramble(key);; index++) {
        struct map_slot *slot = &map->slots[index & (map->capacity - 1)];
        if (!slot->value || slot->key == key)
            return slot;
    }
}

static void grow(struct map *map) {
    struct map old = *map;
    map->capacity = old.capacity ? 4 * old.capacity : 64;
    map->slots = allocate(map->capacity * sizeof *map->slots);
    for (word i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *slot_for(map, old.slots[i].key) = old.slots[i];
}

void *map_find(struct map *map, word key) {
    return map->capacity ? slot_for(map, key)->value : NULL;
}

void *map_next(const struct map *map, word *cursor) {
    while (*cursor < map->capacity)
        if (map->slots[(*cursor)++].value)
            return map->slots[*cursor - 1].value;
    return NULL;
}

void *map_entry(struct map *map, word key, size_t bytes) {
    if (2 * map->count >= map->capacity)
        grow(map);
    struct map_slot *slot = slot_for(map, key);
    if (!slot->value) {
        *slot = (struct map_slot){key, allocate(bytes)};
        map->count++;
    }
    return slot->value;
}
