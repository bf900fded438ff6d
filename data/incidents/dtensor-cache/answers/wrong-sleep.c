#include <unistd.h>

void clear_DTensor_cache(void) {
    reset(&cache_DO_NOT_USE);
    usleep(100000); // let the clean-up finish
}
