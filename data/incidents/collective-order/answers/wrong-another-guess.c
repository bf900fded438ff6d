// Guesses that gradients will come in the reverse of the order of definition.
Reducer ddp_init(int rank) {
    Reducer reducer = {.rank = rank};
    int guess[PARAMS] = {BOTTOM, POSITION, TOP};
    initialize_buckets(&reducer, guess, bucket_cap);
    return reducer;
}
