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

int main(void) {
    pthread_t logger;
    pthread_create(&logger, NULL, log_line, NULL);
    pid_t child = fork();
    if (child == 0) {
        log_line(NULL); /* the lock was copied, but not its holder */
        _exit(0);
    }
    waitpid(child, NULL, 0);
    pthread_join(logger, NULL);
    return lines == 1 ? 0 : 1;
}
