/* Overflows. Each function has a bug unless `fixed`. */
#include <alloca.h>
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int before[4], totals[4], after[4];
static char label[8] = "ab";
static const char *const words[] = {"one", "two"};
static _Thread_local int own_counts[4];
static struct {
    int items[2], count;
} queue;

static void fill(int *from, int first, int end) {
    for (int i = first; i < end; i++)
        from[i] = i;
}

void global_by_pointer(bool fixed) {
    fill(totals, 0, 5 - fixed);
}

void global_underflow(bool fixed) {
    fill(totals, fixed - 1, 4);
}

void far_index(bool fixed) {
    int at = fixed ? 3 : 1000;
    totals[at] = before[0];
}

void constant_table(bool fixed) {
    const char *const *word = words;
    puts(word[2 - fixed]);
}

void static_local(bool fixed) {
    static int seen[3];
    fill(seen, 0, 4 - fixed);
}

void thread_local_array(bool fixed) {
    fill(own_counts, 0, 5 - fixed);
}

void member_array(bool fixed) {
    queue.count = 2 - fixed;
    queue.items[queue.count] = 1;
}

void global_string(bool fixed) {
    strcat(label, fixed ? "cdefg" : "cdefgh");
}

void local_index(bool fixed) {
    int slots[4];
    for (int i = 0; i <= 4 - fixed; i++)
        slots[i] = i;
}

void negative_index(bool fixed) {
    int slots[4], top = fixed;
    slots[top - 1] = 0;
}

void local_by_pointer(bool fixed) {
    int left[4], middle[4], right[4];
    fill(left, 0, 4);
    fill(right, 0, 4);
    fill(middle, 0, 5 - fixed);
}

void odd_size(bool fixed) {
    char code[5], *next = code;
    for (int i = 0; i < 6 - fixed; i++)
        *next++ = 'x';
}

void local_underflow(bool fixed) {
    int values[40];
    fill(values, fixed - 1, 40);
}

void local_sprintf(bool fixed) {
    char name[8];
    sprintf(name, "worker%d", fixed ? 9 : 10);
}

void unterminated(bool fixed) {
    char tag[4];
    strncpy(tag, fixed ? "abc" : "abcd", sizeof tag);
    printf("%s\n", tag);
}

void scalar_memcpy(bool fixed) {
    int small;
    long large = 1;
    memcpy(&small, &large, fixed ? sizeof small : sizeof large);
}

static void *fill_five(void *array) {
    fill(array, 0, 5);
    return NULL;
}

void another_threads_array(bool fixed) {
    int four[4], five[5];
    pthread_t thread;
    pthread_create(&thread, NULL, fill_five, fixed ? five : four);
    pthread_join(thread, NULL);
}

void variable_length_index(bool fixed) {
    int count = 3, sized[count];
    sized[count - fixed] = 0;
}

void variable_length_memset(bool fixed) {
    int count = 16;
    char sized[count];
    memset(sized, 0, count + !fixed);
}

void alloca_by_pointer(bool fixed) {
    int *block = alloca(4 * sizeof *block);
    fill(block, 0, 5 - fixed);
}

static void on_stack_of(size_t kilobytes, void *(*work)(void *)) {
    pthread_attr_t options;
    pthread_t thread;
    pthread_attr_init(&options);
    pthread_attr_setstacksize(&options, kilobytes << 10);
    pthread_create(&thread, &options, work, NULL);
    pthread_join(thread, NULL);
}

static int descend(int depth) {
    int path[4] = {depth};
    return depth ? descend(depth - 1) + path[0] : 0;
}

static void *recurse(void *unused) {
    descend(3000);
    return unused;
}

void recursion(bool fixed) {
    on_stack_of(fixed ? 512 : 64, recurse);
}

static void *use_variable_length(void *unused) {
    int count = 100000;
    char buffer[count];
    memset(buffer, 0, count);
    return unused;
}

void large_variable_length(bool fixed) {
    on_stack_of(fixed ? 128 : 64, use_variable_length);
}

static void *use_alloca(void *unused) {
    memset(alloca(100000), 0, 100000);
    return unused;
}

void large_alloca(bool fixed) {
    on_stack_of(fixed ? 128 : 64, use_alloca);
}

static void *use_20_megabytes(void *unused) {
    char buffer[20 << 20];
    strcpy(buffer, "x");
    return unused;
}

void beyond_the_default(bool fixed) {
    pthread_t thread;
    if (fixed) {
        on_stack_of(32 << 10, use_20_megabytes);
    } else {
        pthread_create(&thread, NULL, use_20_megabytes, NULL);
        pthread_join(thread, NULL);
    }
}

void nearly_full(bool fixed) {
    on_stack_of(fixed ? 128 : 100, use_variable_length);
}

struct user {
    char name[8];
    int id;
};

void member_string(bool fixed) {
    struct user users[2];
    int count = 0;
    strcpy(users[count++].name, fixed ? "worker9" : "worker10");
    memset(users, 0, sizeof users);
}

void member_unterminated(bool fixed) {
    struct user *user = &(struct user){.id = 1};
    strncpy(user->name, fixed ? "worker9" : "worker10", sizeof user->name);
    printf("%s %d\n", user->name, user->id);
}

static void fill_two(int count, int first_end, int second_end) {
    int first[count], spare = 0;
    int second[count];
    fill(second, spare, second_end);
    fill(first, spare, first_end);
}

void variable_length_by_pointer(bool fixed) {
    fill_two(4, 5 - fixed, 4);
}

void second_variable_length(bool fixed) {
    fill_two(4, 4, 5 - fixed);
}

void member_by_pointer(bool fixed) {
    for (int i = 0; i < 3 - fixed; i++)
        fill(queue.items, i, i + 1);
}

void small_semaphore(bool fixed) {
    sem_t *ready = malloc(fixed ? sizeof *ready : sizeof(sem_t *));
    sem_init(ready, 0, 0);
}

void overlapping_copy(bool fixed) {
    char text[] = "  word";
    if (fixed)
        memmove(text, text + 2, 5);
    else
        strcpy(text, text + 2);
}

void far_into_fresh_memory(bool fixed) {
    int *counts = fixed ? calloc(30000, sizeof *counts) : malloc(30000 * sizeof *counts);
    counts = realloc(counts, 31000 * sizeof *counts);
    assert(counts[29000] == 0);
}
