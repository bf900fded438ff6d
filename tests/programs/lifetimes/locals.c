/* Pointers to locals. Each function has a bug unless `fixed`. */
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct job {
    int first, last;
};

static pthread_t thread;
static sem_t go, done;
static int *saved;

static void *read_int(void *number) {
    assert(*(int *)number == 7);
    return NULL;
}

static void *read_when_told(void *argument) {
    sem_wait(&go);
    struct job *job = argument;
    printf("%d\n", job->last);
    sem_post(&done);
    return NULL;
}

static void start_reader(bool fixed) {
    static struct job lasting = {1, 2};
    struct job job = {1, 2};
    pthread_create(&thread, NULL, read_when_told, fixed ? &lasting : &job);
}

static void tell_reader(void) {
    static int *_Atomic shown;
    int scratch[32] = {0};
    shown = scratch;
    sem_post(&go);
    sem_wait(&done);
}

void reused_stack(bool fixed) {
    start_reader(fixed);
    tell_reader();
    pthread_join(thread, NULL);
}

static void start_with(int id, bool fixed) {
    pthread_create(&thread, NULL, read_int, &id);
    if (fixed)
        pthread_join(thread, NULL);
}

void parameter(bool fixed) {
    start_with(7, fixed);
    if (!fixed)
        pthread_join(thread, NULL);
}

void loop_body(bool fixed) {
    int ids[1] = {7};
    for (int i = 0; i < 1; i++) {
        int id = 7;
        pthread_create(&thread, NULL, read_int, fixed ? &ids[i] : &id);
    }
    pthread_join(thread, NULL);
}

void aligned_frame(bool fixed) {
    _Alignas(64) int padded = 7;
    {
        int id = 7;
        pthread_create(&thread, NULL, read_int, fixed ? &padded : &id);
    }
    pthread_join(thread, NULL);
}

void left_by_goto(bool fixed) {
    while (true) {
        int id = 7;
        pthread_create(&thread, NULL, read_int, &id);
        if (!fixed)
            goto out;
        pthread_join(thread, NULL);
        return;
    }
out:
    pthread_join(thread, NULL);
}

void own_scope(bool fixed) {
    int outer = 1, *chosen = &outer;
    if (!fixed) {
        int inner = 2;
        chosen = &inner;
    }
    printf("%d\n", *chosen);
}

static void configure(bool fixed) {
    static int lasting = 7;
    int level = 7;
    saved = fixed ? &lasting : &level;
}

static void report(void) {
    int own[16] = {0};
    printf("%p %d\n", (void *)own, *saved);
}

void saved_in_global(bool fixed) {
    configure(fixed);
    report();
}

static char *name_for(int number, bool fixed) {
    static char lasting[16];
    char text[16], *name = fixed ? lasting : text;
    snprintf(name, sizeof text, "job %d", number);
    return name;
}

static void greet(const char *name) {
    char line[200];
    snprintf(line, sizeof line, "hello, %s", name);
}

void returned_and_printed(bool fixed) {
    puts(name_for(1, fixed));
}

void returned_and_passed(bool fixed) {
    char *name = name_for(1, fixed);
    greet(name);
}

struct request {
    int question, answer;
    sem_t answered;
};
static struct request *pending;

static void *serve(void *unused) {
    for (int i = 0; i < 2; i++) {
        sem_wait(&go);
        struct request *request = pending;
        request->answer = request->question + 1;
        sem_post(&request->answered);
    }
    return unused;
}

static void ask(int question, bool waits) {
    struct request request = {.question = question};
    sem_init(&request.answered, 0, 0);
    pending = &request;
    sem_post(&go);
    if (waits)
        sem_wait(&request.answered);
}

void two_requests(bool fixed) {
    pthread_create(&thread, NULL, serve, NULL);
    ask(1, true);
    ask(2, fixed);
    pthread_join(thread, NULL);
}

static void *lock_and_unlock(void *mutex) {
    pthread_mutex_lock(mutex);
    pthread_mutex_unlock(mutex);
    return NULL;
}

void local_mutex(bool fixed) {
    {
        pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
        pthread_create(&thread, NULL, lock_and_unlock, &lock);
        lock_and_unlock(&lock);
        if (fixed)
            pthread_join(thread, NULL);
    }
    if (!fixed)
        pthread_join(thread, NULL);
}

static void *poll_flag(void *flag) {
    sem_post(&done);
    while (!atomic_load((atomic_bool *)flag)) {
    }
    return NULL;
}

static void run_poller(bool fixed) {
    atomic_bool stop = false;
    pthread_create(&thread, NULL, poll_flag, &stop);
    sem_wait(&done);
    stop = true;
    if (fixed)
        pthread_join(thread, NULL);
}

void polled_flag(bool fixed) {
    run_poller(fixed);
    if (!fixed)
        pthread_join(thread, NULL);
}

static void start_on_array(int count, bool fixed) {
    int ids[count];
    ids[0] = 7;
    pthread_create(&thread, NULL, read_int, ids);
    if (fixed)
        pthread_join(thread, NULL);
}

void variable_length(bool fixed) {
    start_on_array(3, fixed);
    if (!fixed)
        pthread_join(thread, NULL);
}

static void *read_inner(void *outer) {
    read_int(*(int **)outer);
    free(outer);
    return NULL;
}

static void start_through_heap(bool fixed) {
    int count = 7, **box = malloc(sizeof *box);
    *box = &count;
    pthread_create(&thread, NULL, read_inner, realloc(box, 64));
    if (fixed)
        pthread_join(thread, NULL);
}

void through_the_heap(bool fixed) {
    start_through_heap(fixed);
    if (!fixed)
        pthread_join(thread, NULL);
}

static void *add_up(void *into) {
    int sum = 7, *result = into ? into : &sum;
    *result = sum;
    return result;
}

void thread_result(bool fixed) {
    int room;
    void *result;
    pthread_create(&thread, NULL, add_up, fixed ? &room : NULL);
    pthread_join(thread, &result);
    read_int(result);
}

void label_inside(bool fixed) {
    {
        int id = 7;
        pthread_create(&thread, NULL, read_int, &id);
        if (!fixed)
            goto next;
        pthread_join(thread, NULL);
    next:;
    }
    if (!fixed)
        pthread_join(thread, NULL);
}

static void *count_up(void *clears) {
    int counts[5000];
    if (clears)
        memset(counts, 0, sizeof counts);
    assert(counts[0] == 0);
    return NULL;
}

void large_and_uninitialised(bool fixed) {
    pthread_create(&thread, NULL, count_up, fixed ? &thread : NULL);
    pthread_join(thread, NULL);
}

/* A stale pointer that is loaded and never followed is no bug. */
static void with_first(void) {
    int first[4] = {0};
    saved = first;
}

static void with_second(bool follows) {
    int second[4], *old = saved;
    second[0] = second[1] = second[2] = second[3] = old != NULL;
    saved = second;
    assert(*saved && (!follows || *old < 2));
}

void stale_and_unused(bool fixed) {
    with_first();
    with_second(!fixed);
}

static void *first_of(void *numbers) {
    return (void *)(long)*(int *)numbers;
}

void compound_literal(bool fixed) {
    pthread_t thread;
    {
        pthread_create(&thread, NULL, first_of, (int[]){1, 2});
        if (fixed)
            pthread_join(thread, NULL);
    }
    if (!fixed)
        pthread_join(thread, NULL);
}

void variable_length_in_block(bool fixed) {
    pthread_t thread;
    {
        int numbers[1 + fixed];
        numbers[0] = 1;
        pthread_create(&thread, NULL, first_of, numbers);
        if (fixed)
            pthread_join(thread, NULL);
    }
    if (!fixed)
        pthread_join(thread, NULL);
}
