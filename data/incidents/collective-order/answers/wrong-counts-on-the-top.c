// Until the real order is known, there is one bucket.
Reducer ddp_init(int rank) {
    Reducer reducer = {.rank = rank};
    int guess[PARAMS] = {POSITION, TOP, BOTTOM};
    initialize_buckets(&reducer, guess, PARAMS);
    return reducer;
}

// Looks for unused parameters when the top layer's gradient comes, as if it always did.
static void autograd_hook(Reducer *r, int param) {
    if (param == TOP)
        for (int other = 0; other < PARAMS; other++)
            if (r->unused[other]) mark_variable_ready(r, other);
    r->ready_order[r->ready_count++] = param;
    mark_variable_ready(r, param);
}
