#include <unistd.h>

static void stop_worker(Engine *self) {
    if (push_shutdown_task(self)) {
        usleep(100000);
    }
}
