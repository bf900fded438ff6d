#include "show.h"

#include <limits.h>
#include <pthread.h>
#include <semaphore.h>

static const struct timespec past = {0, 0}, invalid = {0, 1000000000}, negative = {-1, 0};
static pthread_mutex_t mutex;
static pthread_rwlock_t rw;
static sem_t go;

static void mutexes(int kind) {
    pthread_mutexattr_t options;
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    pthread_mutexattr_init(&options);
    SHOW(pthread_mutexattr_settype(&options, 99));
    pthread_mutexattr_settype(&options, kind);
    pthread_mutex_init(&mutex, &options);
    if (kind != PTHREAD_MUTEX_NORMAL) {
        SHOW(pthread_mutex_unlock(&mutex));
        SHOW(pthread_cond_wait(&condition, &mutex));
    }
    SHOW(pthread_mutex_timedlock(&mutex, &invalid));
    SHOW(pthread_cond_timedwait(&condition, &mutex, &invalid));
    SHOW(pthread_cond_clockwait(&condition, &mutex, CLOCK_PROCESS_CPUTIME_ID, &past));
    SHOW(pthread_mutex_trylock(&mutex));
    SHOW(pthread_mutex_timedlock(&mutex, &invalid));
    SHOW(pthread_mutex_timedlock(&mutex, &negative));
    SHOW(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &past));
    for (int i = kind == PTHREAD_MUTEX_RECURSIVE ? 5 : 1; i; i--)
        SHOW(pthread_mutex_unlock(&mutex));
    SHOW(pthread_mutex_destroy(&mutex));
}

static void reader_writer_locks(void) {
    SHOW(pthread_rwlock_timedrdlock(&rw, &invalid));
    SHOW(pthread_rwlock_clockwrlock(&rw, CLOCK_PROCESS_CPUTIME_ID, &past));
    SHOW(pthread_rwlock_wrlock(&rw));
    SHOW(pthread_rwlock_wrlock(&rw));
    SHOW(pthread_rwlock_rdlock(&rw));
    SHOW(pthread_rwlock_timedrdlock(&rw, &past));
    SHOW(pthread_rwlock_tryrdlock(&rw));
    SHOW(pthread_rwlock_trywrlock(&rw));
    SHOW(pthread_rwlock_unlock(&rw));
    SHOW(pthread_rwlock_clockrdlock(&rw, CLOCK_MONOTONIC, &past));
    SHOW(pthread_rwlock_trywrlock(&rw));
    SHOW(pthread_rwlock_timedwrlock(&rw, &past));
    SHOW(pthread_rwlock_tryrdlock(&rw));
    SHOW(pthread_rwlock_unlock(&rw));
    SHOW(pthread_rwlock_unlock(&rw));
    SHOW(pthread_rwlock_destroy(&rw));
}

static void semaphores(void) {
    sem_t semaphore;
    int value;
    SHOW(sem_init(&semaphore, 0, SEM_VALUE_MAX + 1u));
    SHOW(sem_init(&semaphore, 0, SEM_VALUE_MAX));
    SHOW(sem_post(&semaphore));
    SHOW(sem_timedwait(&semaphore, &invalid));
    SHOW(sem_timedwait(&semaphore, &past));
    SHOW((sem_getvalue(&semaphore, &value), value));
    SHOW(sem_destroy(&semaphore));
    SHOW(sem_init(&semaphore, 0, 0));
    SHOW(sem_trywait(&semaphore));
    SHOW(sem_clockwait(&semaphore, CLOCK_MONOTONIC, &past));
    SHOW(sem_clockwait(&semaphore, CLOCK_PROCESS_CPUTIME_ID, &past));
}

static void *wait_for_go(void *argument) {
    sem_wait(&go);
    return argument;
}

static void joins(void) {
    pthread_t thread;
    void *result;
    char name[16];
    sem_init(&go, 0, 0);
    pthread_create(&thread, NULL, wait_for_go, (void *)7);
    SHOW(pthread_setname_np(thread, "a name that is too long"));
    SHOW(pthread_setname_np(thread, "waiter"));
    SHOW(pthread_getname_np(thread, name, 4));
    SHOW((pthread_getname_np(thread, name, sizeof name), strcmp(name, "waiter")));
    SHOW(pthread_join(pthread_self(), NULL));
    SHOW(pthread_tryjoin_np(thread, NULL));
    SHOW(pthread_timedjoin_np(thread, NULL, &past));
    SHOW(pthread_clockjoin_np(thread, NULL, CLOCK_PROCESS_CPUTIME_ID, &past));
    sem_post(&go);
    SHOW((pthread_join(thread, &result), result));
}

static void others(void) {
    pthread_barrier_t barrier;
    pthread_spinlock_t spin;
    pthread_key_t key;
    struct timespec now;
    SHOW(pthread_barrier_init(&barrier, NULL, 0));
    SHOW(pthread_barrier_init(&barrier, NULL, 1));
    SHOW(pthread_barrier_wait(&barrier));
    SHOW(pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE));
    SHOW(pthread_spin_trylock(&spin));
    SHOW(pthread_spin_trylock(&spin));
    SHOW(pthread_key_create(&key, NULL));
    SHOW(pthread_getspecific(key));
    SHOW(pthread_key_delete(key));
    SHOW(pthread_key_delete(key));
    SHOW(pthread_setspecific(key, &key));
    SHOW(nanosleep(&invalid, NULL));
    SHOW(nanosleep(&negative, NULL));
    SHOW(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &past, NULL));
    SHOW(clock_nanosleep(CLOCK_MONOTONIC, 0, &invalid, NULL));
    SHOW(select(0, NULL, NULL, NULL, &(struct timeval){0, 10}));
    SHOW(clock_gettime(99, &now));
}

int main(void) {
    mutexes(PTHREAD_MUTEX_NORMAL);
    mutexes(PTHREAD_MUTEX_ERRORCHECK);
    mutexes(PTHREAD_MUTEX_RECURSIVE);
    reader_writer_locks();
    semaphores();
    joins();
    others();
}
