// Guesses that gradients will come in the reverse of the order of definition.
Reducer ddp_init(int rank) {
    Reducer reducer = {.rank = rank};
    int guess[PARAMS] = {TOP, BOTTOM, POSITION};
    initialize_buckets(&reducer, guess, bucket_cap);
    return reducer;
}
