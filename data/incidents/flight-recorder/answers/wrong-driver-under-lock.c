// A reset is safe, but a hung driver now blocks the dump that would explain the hang.
static Entry *find(TraceIdentifier trace) {
    for (size_t idx = 0; idx < size_; idx++)
        if (entries_[idx].id_ == trace.id) return &entries_[idx];
    return NULL;
}

void reset_all(void) {
    pthread_mutex_lock(&mutex_);
    size_ = 0;
    next_ = 0;
    pthread_mutex_unlock(&mutex_);
}

void retire_id(TraceIdentifier trace) {
    pthread_mutex_lock(&mutex_);
    Entry *entry = find(trace);
    if (entry) {
        entry->retired_ = true;
        entry->duration_ = getDurationFromEvent(entry->op_id_);
    }
    pthread_mutex_unlock(&mutex_);
}
