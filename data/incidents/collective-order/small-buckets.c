// Guesses that gradients will come in the reverse of the order of definition.
Reducer ddp_init(int rank) {
    Reducer reducer = {.rank = rank};
    int guess[PARAMS] = {POSITION, TOP, BOTTOM};
    initialize_buckets(&reducer, guess, 1);
    return reducer;
}
