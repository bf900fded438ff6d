#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

static atomic_bool has_job, is_idle;
static sem_t bell;

static void *work(void *unused) {
    atomic_store_explicit(&is_idle, 1, memory_order_release);
    if (!atomic_load_explicit(&has_job, memory_order_acquire))
        sem_wait(&bell);
    return unused;
}

static void submit(void) {
    atomic_store_explicit(&has_job, 1, memory_order_release);
    if (atomic_load_explicit(&is_idle, memory_order_acquire))
        sem_post(&bell);
}

int main(void) {
    pthread_t worker;
    sem_init(&bell, 0, 0);
    pthread_create(&worker, NULL, work, NULL);
    submit();
    pthread_join(worker, NULL);
    return 0;
}
