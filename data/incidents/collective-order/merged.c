// Until the real order is known, there is one bucket.
Reducer ddp_init(int rank) {
    Reducer reducer = {.rank = rank};
    int guess[PARAMS] = {POSITION, TOP, BOTTOM};
    initialize_buckets(&reducer, guess, PARAMS);
    return reducer;
}
