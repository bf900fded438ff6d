// Clears the ring but goes on counting, so that an old id is below every id in it.
static size_t first_id_;

static Entry *find(TraceIdentifier trace) {
    if (trace.id < first_id_) return NULL;
    Entry *entry = entries_at((trace.id - first_id_) % max_entries_);
    return entry->id_ == trace.id ? entry : NULL;
}

void reset_all(void) {
    pthread_mutex_lock(&mutex_);
    size_ = 0;
    next_ = 0;
    first_id_ = id_;
    pthread_mutex_unlock(&mutex_);
}
