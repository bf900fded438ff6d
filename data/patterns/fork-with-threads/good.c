#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static int lines;

static void *log_line(void *unused) {
    pthread_mutex_lock(&log_lock);
    lines++;
    pthread_mutex_unlock(&log_lock);
    return unused;
}

static void take_lock(void) { pthread_mutex_lock(&log_lock); }
static void drop_lock(void) { pthread_mutex_unlock(&log_lock); }

int main(void) {
    pthread_atfork(take_lock, drop_lock, drop_lock);
    pthread_t logger;
    pthread_create(&logger, NULL, log_line, NULL);
    pid_t child = fork();
    if (child == 0) {
        log_line(NULL);
        _exit(0);
    }
    waitpid(child, NULL, 0);
    pthread_join(logger, NULL);
    return lines == 1 ? 0 : 1;
}
