/* Pointers that leap, or that leave a member array. Each function has a bug unless `fixed`. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define AT(pointer, index) (pointer)[index]

int low[4], high[4];
static _Thread_local int own_low[4], own_high[4];

/* Only the layout says which index lands in the other array. */
static long index_of(const int *other, const int *array, bool fixed) {
    return fixed ? 3 : ((long)other - (long)array) / (long)sizeof *array;
}

void global_leap(bool fixed) {
    int *p = low;
    p[index_of(high, low, fixed)] = 1;
}

void backward_leap(bool fixed) {
    int *p = high;
    AT(p, index_of(low, high, fixed)) = 1;
}

void local_leap(bool fixed) {
    int first[4], second[4] = {0}, *p = first;
    *(p + index_of(second, first, fixed)) = 1;
}

void thread_local_leap(bool fixed) {
    int *p = own_low;
    p[index_of(own_high, own_low, fixed)] = 1;
}

void heap_leap(bool fixed) {
    int *first = malloc(16), *second = malloc(4000);
    first[fixed ? 3 : 100] = 1;
    free(first);
    free(second);
}

void scalar_as_array(bool fixed) {
    int a = 0, b = 0, c = 0, *p = &b, *others[] = {&a, &c};
    p[!fixed] = *others[0];
}

struct connection {
    char buffer[256];
    int state;
};

void far_member(bool fixed) {
    struct connection *connection = malloc(fixed ? sizeof *connection : 8);
    char *next = malloc(4000);
    connection->state = 1;
    free(next);
    free(connection);
}

static void *set_state(void *connection) {
    ((struct connection *)connection)->state = 1;
    return NULL;
}

void leap_for_a_thread(bool fixed) {
    struct connection *all = malloc(2 * sizeof *all);
    char *next = malloc(4000);
    pthread_t thread;
    pthread_create(&thread, NULL, set_state, &all[fixed ? 1 : 3]);
    pthread_join(thread, NULL);
    free(next);
}

struct user {
    char name[8];
    int id;
    char city[4], code[4];
    pthread_mutex_t lock;
};

void stored_member(bool fixed) {
    struct user user = {0};
    char *p = user.name;
    p[8 - fixed] = 0;
    user.id = 1;
}

void walked_member(bool fixed) {
    struct user *user = calloc(1, sizeof *user);
    char *p = user->city;
    for (int i = 0; i < 5 - fixed; i++)
        *p++ = 'x';
    for (p = user->code; p < user->code + 4; p++)
        *p = 'y';
    pthread_mutex_lock(&user->lock);
    pthread_mutex_unlock(&user->lock);
}

void stored_member_string(bool fixed) {
    struct user users[2];
    char *name = users[0].name;
    memset(users, 0, sizeof users);
    users[1] = users[0];
    strcpy(name, fixed ? "worker9" : "worker10");
    for (int i = 0; i < 2; i++) {
        pthread_mutex_lock(&users[i].lock);
        sscanf("7", "%d", &users[i].id);
        pthread_mutex_unlock(&users[i].lock);
    }
}

void stored_member_copy(bool fixed) {
    struct user user;
    void *into = user.name;
    memcpy(into, "0123456789", fixed ? 8 : 10);
}

static struct ring {
    int items[4], count;
} ring;
static int *cursor = ring.items;

static void *push(void *unused) {
    *cursor++ = 1;
    return unused;
}

void member_from_the_start(bool fixed) {
    for (int i = 0; i < 5 - fixed; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, push, NULL);
        pthread_join(thread, NULL);
        ring.count++;
    }
}

struct pool {
    struct job {
        int id, result;
    } jobs[2];
    long done, spare;
};

void member_of_structs(bool fixed) {
    struct pool *pool = calloc(1, sizeof *pool);
    struct job *job = pool->jobs;
    for (int i = 0; i < 3 - fixed; i++, job++)
        job->result = i;
    pool->done = 1;
}

struct tally {
    int total, bins[3];
};

void last_member(bool fixed) {
    struct tally tallies[2] = {0}, *tally = tallies;
    int bin = 3 - fixed;
    tally->bins[bin]++;
}

void member_grid(bool fixed) {
    struct {
        int size, cells[2][2], sum;
    } board = {0};
    int *cell = &board.cells[0][0];
    for (int i = 0; i < 5 - fixed; i++)
        board.sum += cell[i];
}

void member_of_atomics(bool fixed) {
    struct {
        atomic_int hits[2], misses;
    } counts = {0};
    atomic_int *hits = counts.hits;
    atomic_fetch_add(&hits[2 - fixed], 1);
    atomic_fetch_add(&counts.misses, 1);
}

#define NAME_OF(user) ((user)->name)

void member_in_macro(bool fixed) {
    struct user user;
    char *name = NAME_OF(&user);
    name[8 - fixed] = 0;
}

void member_in_assert(bool fixed) {
    struct user user = {.name = "ann"};
    assert(!strcmp(user.name, fixed ? "ann" : "bob"));
}

static int sum(const int *from, const int *end) {
    int total = 0;
    while (from < end)
        total += *from++;
    return total;
}

static void add(int *to, int more) {
    *to += more;
}

void end_is_also_a_neighbour(bool fixed) {
    static struct {
        int counts[2], total;
        atomic_int done;
    } workers[2];
    for (int i = 0; i < 2; i++) {
        const int *counts = workers[i].counts;
        int total = sum(counts, counts + 3 - fixed);
        add(&workers[i].total, total);
        atomic_fetch_add(&workers[i].done, 1);
    }
}
