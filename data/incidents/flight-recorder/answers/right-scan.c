// Ids are never reused, and a lookup does not assume which slot an id has.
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
