#include <unistd.h>

void reset_all(void) {
    usleep(100000); // give the watchdog time to finish
    pthread_mutex_lock(&mutex_);
    size_ = 0;
    next_ = 0;
    id_ = 0;
    pthread_mutex_unlock(&mutex_);
}
