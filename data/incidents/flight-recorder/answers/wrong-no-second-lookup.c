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
    pthread_mutex_lock(&mutex_);
    Entry *entry = find(trace);
    if (entry) {
        entry->retired_ = true;
        int op_id = entry->op_id_;
        pthread_mutex_unlock(&mutex_);
        int duration = getDurationFromEvent(op_id);
        pthread_mutex_lock(&mutex_);
        entry->duration_ = duration;
    }
    pthread_mutex_unlock(&mutex_);
}