#include <unistd.h>

static void mark_variable_ready(Reducer *r, int param) {
    r->buckets_[r->bucket_of[param]].pending--;
    usleep(100000); // let the other rank catch up
    launch_ready_buckets(r);
}
