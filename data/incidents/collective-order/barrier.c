static void all_reduce_bucket(Reducer *r, Bucket *bucket) {
    int values[PARAMS];
    for (int i = 0; i < bucket->size; i++) values[i] = r->grads[bucket->params[i]];
    int token = 0;
    finish(r->rank, start(r->rank, BARRIER, &token, 1));
    bucket->call = start(r->rank, ALL_REDUCE, values, bucket->size);
}
