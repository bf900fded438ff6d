#include <pthread.h>

static pthread_mutex_t db_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static int errors, generation;

static int write_log(void) { return -1; } /* the disk is full */

static void record_error(void) {
    pthread_mutex_lock(&db_lock);
    errors++;
    pthread_mutex_unlock(&db_lock);
}

static void switch_log(void) {
    pthread_mutex_lock(&db_lock);
    pthread_mutex_lock(&log_lock);
    generation++;
    pthread_mutex_unlock(&log_lock);
    pthread_mutex_unlock(&db_lock);
}

static void *flush_log(void *unused) {
    pthread_mutex_lock(&log_lock);
    if (write_log() < 0)
        record_error(); /* takes db_lock */
    pthread_mutex_unlock(&log_lock);
    return unused;
}

int main(void) {
    pthread_t flusher;
    pthread_create(&flusher, NULL, flush_log, NULL);
    switch_log();
    pthread_join(flusher, NULL);
    return errors == 1 && generation == 1 ? 0 : 1;
}
