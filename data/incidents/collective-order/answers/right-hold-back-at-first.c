static void mark_variable_ready(Reducer *r, int param) {
    r->buckets_[r->bucket_of[param]].pending--;
    if (r->has_rebuilt_bucket_) launch_ready_buckets(r);
}

// Called when the backward pass is over.
void finalize_backward(Reducer *r) {
    launch_ready_buckets(r);
    collect_buckets(r);
}
