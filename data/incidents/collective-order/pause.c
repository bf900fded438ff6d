#include <unistd.h>

static void all_reduce_bucket(Reducer *r, Bucket *bucket) {
    int values[PARAMS];
    for (int i = 0; i < bucket->size; i++) values[i] = r->grads[bucket->params[i]];
    usleep(100000); // let the other rank catch up
    bucket->call = start(r->rank, ALL_REDUCE, values, bucket->size);
}
