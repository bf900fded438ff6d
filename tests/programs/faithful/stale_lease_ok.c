#include <assert.h>
#include <pthread.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *token = "abc";
static time_t taken;

static void *reap(void *unused) {
    pthread_mutex_lock(&lock);
    if (time(NULL) - taken > 30)
        token = NULL;
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t reaper;
    taken = time(NULL);
    pthread_create(&reaper, NULL, reap, NULL);
    pthread_mutex_lock(&lock);
    if (time(NULL) - taken < 30)
        assert(token);
    pthread_mutex_unlock(&lock);
    pthread_join(reaper, NULL);
}
