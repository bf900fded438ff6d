void retire_id(TraceIdentifier trace) {
    pthread_mutex_lock(&mutex_);
    Entry *entry = find(trace);
    if (entry) {
        entry->retired_ = true;
        entry->duration_ = getDurationFromEvent(entry->op_id_);
    }
    pthread_mutex_unlock(&mutex_);
}
