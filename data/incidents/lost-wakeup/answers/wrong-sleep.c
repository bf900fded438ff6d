#include <unistd.h>

void stop(void) {
    stop_flag = true;
    usleep(100000); // give the worker time to fall asleep
    pthread_cond_signal(&cv);
}
