/* The runtime's own memory, kept apart from the program's. */
#include "runtime.h"

#include <sys/mman.h>

enum { POOL_BYTES = 1 << 30 };

struct map_slot {
    word key;
    void *value;
};

void *reserve(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        give_up("could not get memory from the system");
    return memory;
}

void *allocate(size_t bytes) {
    static char *pool;
    static size_t used;
    if (!pool)
        pool = reserve(POOL_BYTES);
    bytes = (bytes + 15) & ~(size_t)15;
    if (used + bytes > POOL_BYTES)
        give_up("touched more memory than the race detector can follow");
    used += bytes;
    return pool + used - bytes;
}

word mix(word hash, word value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    return hash ^ hash >> 32;
}

static struct map_slot *slot_for(const struct map *map, word key) {
    for (word index = mix(0, key);; index++) {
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
