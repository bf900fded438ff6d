static size_t start_idx_; // the slot that id 0 has had since the last reset

// The entry that `trace` names, or NULL if a newer one has taken its slot.
static Entry *find(TraceIdentifier trace) {
    Entry *entry = entries_at((start_idx_ + trace.id) % max_entries_);
    return entry->id_ == trace.id ? entry : NULL;
}

void reset_all(void) {
    pthread_mutex_lock(&mutex_);
    start_idx_ = next_;
    id_ = 0;
    pthread_mutex_unlock(&mutex_);
}

Dump dump_entries(void) {
    Dump dump = {0};
    pthread_mutex_lock(&mutex_);
    for (size_t n = 0; n < id_ && n < max_entries_; n++)
        dump.entries[dump.size++] = entries_[(start_idx_ + n) % max_entries_];
    pthread_mutex_unlock(&mutex_);
    return dump;
}
