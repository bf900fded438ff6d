#include <unistd.h>

void _unsafe_destroy_threadpool(void) {
    if (threadpool_) threadpool_->command = threadpool_command_shutdown;
    usleep(100000); // give the worker time to end
}
