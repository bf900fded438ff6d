Reducer ddp_init(int rank) {
    Reducer reducer = {.rank = rank};
    int any_order[PARAMS] = {BOTTOM, TOP, POSITION};
    initialize_buckets(&reducer, any_order, PARAMS);
    return reducer;
}
