// Guesses that gradients will come in the reverse of the order of definition.
Reducer ddp_init(int rank) {
    Reducer reducer = {.rank = rank};
    int guess[PARAMS] = {POSITION, TOP, BOTTOM};
    initialize_buckets(&reducer, guess, bucket_cap);
    return reducer;
}

static void mark_variable_ready(Reducer *r, int param) {
    r->buckets_[r->bucket_of[param]].pending--;
    launch_ready_buckets(r);
}

// Called when the backward pass is over.
void finalize_backward(Reducer *r) {
    collect_buckets(r);
}
