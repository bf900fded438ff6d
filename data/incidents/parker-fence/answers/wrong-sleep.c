#include <unistd.h>

bool take_permit(void) {
    if (LOAD(_counter) == 0) return false;
    STORE(_counter, 0);
    usleep(1000);
    return true;
}
