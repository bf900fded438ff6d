/* The end() of a container, which has memory behind it but no element. */
#include "memory/memory.h"

/* The standard allocator gives each node a block of its own, and the end is in the container.
 * With another allocator nothing is found, and nothing is mistaken. */
static bool is_node(const void *address) {
    const struct block *block = heap_block((word)address);
    return block && block->start == (word)address;
}

static NORETURN void use_end(void) {
    self->site = users_site();
    fail(FAULT_CRASH, "uses a container's end() as an element");
}

struct tree_node {
    enum { RED, BLACK } colour;
    const struct tree_node *parent, *left;
};

/* These two return 0: see support/include/bits. */
EXPORT int __kit_check_tree_node(const struct tree_node *node) {
    if (is_node(node) || node->colour != RED)
        return 0;
    if (node->parent ? is_node(node->parent) && node->parent->parent == node : node->left == node) {
        ENTER();
        use_end();
    }
    return 0;
}

struct list_node {
    const struct list_node *next, *previous;
};

EXPORT int __kit_check_list_node(const struct list_node *node) {
    if (!is_node(node) &&
        (node->next == node || (is_node(node->next) && node->next->previous == node))) {
        ENTER();
        use_end();
    }
    return 0;
}

/* A vector says how much of its memory holds elements. */
EXPORT void __sanitizer_annotate_contiguous_container(word start, word end, word old, word used) {
    struct block *block = heap_block(start);
    (void)old;
    if (block && block->start == start)
        block->spare_bytes = end - used;
}
