/* Runs the script in $SCRIPT, one thread to a word. See test_c_reduction.py. */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_rwlock_t locks[] = {PTHREAD_RWLOCK_INITIALIZER, PTHREAD_RWLOCK_INITIALIZER,
                                   PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};
static int writes[3];
static sem_t permits;
static pthread_barrier_t barrier;
static pthread_once_t once;
static _Thread_local int has_initialised;
static char *script;

static void initialise(void) {
    has_initialised = 1;
}

/* A negative result skips what the operation guards. */
static int perform(char operation, int lock) {
    static const struct timespec past;
    switch (operation) {
    case 'r':
        return pthread_rwlock_rdlock(&locks[lock]) ? -1 : writes[lock];
    case 'R':
        return pthread_rwlock_tryrdlock(&locks[lock]) ? -1 : writes[lock];
    case 'w':
        return pthread_rwlock_wrlock(&locks[lock]) ? -1 : writes[lock]++;
    case 'W':
        return pthread_rwlock_trywrlock(&locks[lock]) ? -1 : writes[lock]++;
    case 'T':
        return pthread_rwlock_timedwrlock(&locks[lock], &past) ? -1 : writes[lock]++;
    case 'u':
        return pthread_rwlock_unlock(&locks[lock]);
    case 'p':
        return sem_wait(&permits);
    case 'P':
        return sem_trywait(&permits);
    case 'v':
        return sem_post(&permits);
    case 'b':
        return pthread_barrier_wait(&barrier) != 0;
    default:
        pthread_once(&once, initialise);
        return has_initialised;
    }
}

/* Each step is three characters: the operation, its lock, and how many steps it guards. */
static void *follow(void *word) {
    for (char *step = word; *step > ' '; step += 3) {
        int result = perform(step[0], step[1] - '0');
        printf("%d %d\n", (int)(step - script), result);
        step += result < 0 ? 3 * (step[2] - '0') : 0;
    }
    return NULL;
}

int main(void) {
    pthread_t threads[8];
    int count = 0;
    script = getenv("SCRIPT");
    sem_init(&permits, 0, 1);
    pthread_barrier_init(&barrier, NULL, 2);
    for (char *word = script; *word; word = strchr(word, ' ') + 1)
        pthread_create(&threads[count++], NULL, follow, word);
    while (count)
        pthread_join(threads[--count], NULL);
}
