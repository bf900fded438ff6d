/* qsort. The comparisons are the program's own code, which the hooks see. The items stay in place
 * until those are over, and then move in one access. */
#include "libc/libc.h"

typedef int comparison(const void *, const void *, void *);

struct order {
    comparison *compare;
    void *context;
};

static void merge_sort(char **items, char **spare, size_t count, struct order order) {
    if (count < 2)
        return;
    size_t half = count / 2, left = 0, right = half;
    merge_sort(items, spare, half, order);
    merge_sort(items + half, spare, count - half, order);
    for (size_t i = 0; i < count; i++) {
        bool takes_left = right == count || (left < half && order.compare(items[left], items[right],
                                                                          order.context) <= 0);
        spare[i] = items[takes_left ? left++ : right++];
    }
    memcpy(items, spare, count * sizeof *items);
}

EXPORT void __wrap_qsort_r(char *array, size_t count, size_t size, comparison *compare,
                           void *context) {
    ENTER();
    if (count < 2)
        return;
    char **items = allocate(2 * count * sizeof *items), *sorted = allocate(count * size);
    for (size_t i = 0; i < count; i++)
        items[i] = array + i * size;
    merge_sort(items, items + count, count, (struct order){compare, context});
    ENTER_CALL();
    READS(array, count * size);
    for (size_t i = 0; i < count; i++)
        memcpy(sorted + i * size, items[i], size);
    WRITES(array, count * size);
    memcpy(array, sorted, count * size);
}

/* Its comparison does not look at a third argument. */
ALIAS(qsort, qsort_r)
