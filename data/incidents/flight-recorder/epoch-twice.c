void retire_id(TraceIdentifier trace) {
    pthread_mutex_lock(&mutex_);
    Entry *entry = trace.reset_epoch == reset_epoch_ ? find(trace) : NULL;
    if (entry) {
        entry->retired_ = true;
        int op_id = entry->op_id_;
        pthread_mutex_unlock(&mutex_); // a hung driver must not block a dump
        int duration = getDurationFromEvent(op_id);
        pthread_mutex_lock(&mutex_);
        entry = trace.reset_epoch == reset_epoch_ ? find(trace) : NULL;
        if (entry) entry->duration_ = duration;
    }
    pthread_mutex_unlock(&mutex_);
}
