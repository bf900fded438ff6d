#include <unistd.h>

// The first half of the stream's destructor. The second half joins the worker.
void stop(void) {
    stop_flag = true;
    pthread_cond_signal(&cv);
    usleep(1000);
    pthread_cond_broadcast(&cv);
}
