static void autograd_hook(Reducer *r, int param) {
    r->ready_order[r->ready_count++] = param;
    mark_variable_ready(r, param);
}

void finalize_backward(Reducer *r) {
    for (int param = 0; param < PARAMS; param++)
        if (r->unused[param]) mark_variable_ready(r, param);
    collect_buckets(r);
}
