/* What each generated program runs in. With NATIVE defined there is no scheduler: each program runs
 * many times, with random pauses. Every run prints one line, which is its outcome. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 3, MOST_RESULTS = 32, PATIENCE = 300000 /* nanoseconds */ };

struct program {
    int mutex_kind, rwlock_kind, clock;
    void (*threads[THREADS])(void);
};

static pthread_mutex_t mutex, guard;
static pthread_rwlock_t rwlock;
static pthread_cond_t condition;
static pthread_once_t once;
static sem_t semaphore;
static clockid_t clock_id;
static struct timespec soon, past, invalid = {0, -1};
static int under_mutex, under_rwlock, under_guard, first_in;
static atomic_int counter;

static struct log {
    void (*body)(void);
    unsigned seed;
    int count, results[MOST_RESULTS];
} logs[THREADS];
static _Thread_local struct log *own;

static void jitter(void) {
#ifdef NATIVE
    int draw = rand_r(&own->seed) % 8;
    if (draw == 0)
        usleep(rand_r(&own->seed) % 400);
    else if (draw < 3)
        usleep(1);
    else if (draw == 3)
        sched_yield();
#endif
}

static int note(int result) {
    own->results[own->count++] = result;
    jitter();
    return result;
}

static int error_of(int status) {
    return status < 0 ? errno : 0;
}

static int value_of_semaphore(void) {
    int value;
    sem_getvalue(&semaphore, &value);
    return value;
}

static int is_past_deadline(void) {
    struct timespec now;
    clock_gettime(clock_id, &now);
    return now.tv_sec > soon.tv_sec || (now.tv_sec == soon.tv_sec && now.tv_nsec >= soon.tv_nsec);
}

static void come_first(void) {
    first_in = own - logs;
}

static void *tell_id(void *unused) {
    (void)unused;
    return (void *)pthread_self();
}

static pthread_t id_of_helper(void) {
    pthread_t helper;
    void *id;
    pthread_create(&helper, NULL, tell_id, NULL);
    jitter();
    int error = note(pthread_tryjoin_np(helper, &id));
    if (error)
        pthread_join(helper, &id);
    return (pthread_t)id;
}

static void collect(pid_t child, int options) {
    int status = -1;
    jitter();
    if (!note(waitpid(child, &status, options) == child))
        waitpid(child, &status, 0);
    note(status);
}

static void set_up(const struct program *program) {
    pthread_mutexattr_t mutex_options;
    pthread_mutexattr_init(&mutex_options);
    pthread_mutexattr_settype(&mutex_options, program->mutex_kind);
    pthread_mutex_init(&mutex, &mutex_options);
    pthread_rwlockattr_t rwlock_options;
    pthread_rwlockattr_init(&rwlock_options);
    pthread_rwlockattr_setkind_np(&rwlock_options, program->rwlock_kind);
    pthread_rwlock_init(&rwlock, &rwlock_options);
    pthread_condattr_t condition_options;
    pthread_condattr_init(&condition_options);
    pthread_condattr_setclock(&condition_options, clock_id = program->clock);
    pthread_cond_init(&condition, &condition_options);
    sem_init(&semaphore, 0, 0);
    once = PTHREAD_ONCE_INIT;
    counter = under_mutex = under_rwlock = under_guard = 0;
    clock_gettime(clock_id, &soon);
    soon.tv_sec += (soon.tv_nsec + PATIENCE) / 1000000000;
    soon.tv_nsec = (soon.tv_nsec + PATIENCE) % 1000000000;
}

static void *run_thread(void *log) {
    own = log;
    jitter();
    own->body();
    return NULL;
}

static void run(const struct program *program, unsigned seed) {
    pthread_t threads[THREADS];
    int count = 0;
    set_up(program);
    for (; count < THREADS && program->threads[count]; count++) {
        logs[count] = (struct log){program->threads[count], seed * THREADS + count, 0, {0}};
        pthread_create(&threads[count], NULL, run_thread, &logs[count]);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < logs[i].count; j++)
            printf("%d ", logs[i].results[j]);
        printf("| ");
    }
    printf("\n");
}

extern const struct program programs[];

#ifdef NATIVE
int main(int count, char **arguments) {
    prctl(PR_SET_TIMERSLACK, 1); /* or every pause would be a long one */
    for (int i = 0; count == 3 && i < atoi(arguments[2]); i++)
        run(&programs[atoi(arguments[1])], i);
}
#else
int main(void) {
    run(&programs[*(int *)SELECTOR], 0);
}
#endif
