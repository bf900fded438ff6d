// size_ stops at max_entries_, so it does not say how many ids a ring that has wrapped gave out.
static size_t first_id_;

static Entry *find(TraceIdentifier trace) {
    if (trace.id < first_id_) return NULL;
    Entry *entry = entries_at((trace.id - first_id_) % max_entries_);
    return entry->id_ == trace.id ? entry : NULL;
}

void reset_all(void) {
    pthread_mutex_lock(&mutex_);
    first_id_ += size_;
    size_ = next_ = 0;
    pthread_mutex_unlock(&mutex_);
}
