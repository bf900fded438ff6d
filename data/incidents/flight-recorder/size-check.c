// The entry that `trace` names, or NULL if a newer one has taken its slot.
static Entry *find(TraceIdentifier trace) {
    if (trace.id % max_entries_ >= size_) return NULL; // a reset removed it
    Entry *entry = entries_at(trace.id % max_entries_);
    return entry->id_ == trace.id ? entry : NULL;
}
