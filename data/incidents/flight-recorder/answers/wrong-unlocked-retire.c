static size_t first_id_; // the first id handed out since the last reset

void reset_all(void) {
    pthread_mutex_lock(&mutex_);
    first_id_ = id_;
    pthread_mutex_unlock(&mutex_);
}

Dump dump_entries(void) {
    Dump dump = {0};
    pthread_mutex_lock(&mutex_);
    for (size_t idx = 0; idx < size_; idx++)
        if (entries_[idx].id_ >= first_id_) dump.entries[dump.size++] = entries_[idx];
    pthread_mutex_unlock(&mutex_);
    return dump;
}

void retire_id(TraceIdentifier trace) {
    Entry *entry = &entries_[trace.id % max_entries_];
    if (entry->id_ != trace.id) return;
    entry->retired_ = true;
    entry->duration_ = getDurationFromEvent(entry->op_id_);
}