typedef struct { size_t id, reset_epoch; } TraceIdentifier;

static size_t reset_epoch_; // how many resets there have been

TraceIdentifier record(int op_id) {
    pthread_mutex_lock(&mutex_);
    TraceIdentifier trace = {id_++, reset_epoch_};
    Entry entry = {.id_ = trace.id, .op_id_ = op_id};
    entries_[next_] = entry;
    if (size_ < max_entries_) size_++;
    next_ = (next_ + 1) % max_entries_;
    pthread_mutex_unlock(&mutex_);
    return trace;
}

void retire_id(TraceIdentifier trace) {
    pthread_mutex_lock(&mutex_);
    Entry *entry = trace.reset_epoch == reset_epoch_ ? find(trace) : NULL;
    if (entry) {
        entry->retired_ = true;
        int op_id = entry->op_id_;
        pthread_mutex_unlock(&mutex_); // a hung driver must not block a dump
        int duration = getDurationFromEvent(op_id);
        pthread_mutex_lock(&mutex_);
        entry = find(trace); // the ring may have moved on meanwhile
        if (entry) entry->duration_ = duration;
    }
    pthread_mutex_unlock(&mutex_);
}

void reset_all(void) {
    pthread_mutex_lock(&mutex_);
    size_ = 0;
    next_ = 0;
    id_ = 0;
    reset_epoch_++;
    pthread_mutex_unlock(&mutex_);
}
