#include <stdlib.h>

typedef struct { size_t id, reset_epoch; } TraceIdentifier;
typedef struct { size_t id_, reset_epoch_; int op_id_; bool retired_; int duration_; } Entry;

static size_t reset_epoch_;            // how many resets there have been
static size_t *reset_epoch_start_idx_; // for each later epoch, the slot of its id 0

static size_t getIdxFromId(size_t id, size_t reset_epoch) {
    size_t start = reset_epoch == 0 ? 0 : reset_epoch_start_idx_[reset_epoch];
    return (start + id) % max_entries_;
}

TraceIdentifier record(int op_id) {
    pthread_mutex_lock(&mutex_);
    TraceIdentifier trace = {id_++, reset_epoch_};
    Entry entry = {.id_ = trace.id, .reset_epoch_ = reset_epoch_, .op_id_ = op_id};
    entries_[next_] = entry;
    if (size_ < max_entries_) size_++;
    next_ = (next_ + 1) % max_entries_;
    pthread_mutex_unlock(&mutex_);
    return trace;
}

// The entry that `trace` names, or NULL if a newer one has taken its slot.
static Entry *find(TraceIdentifier trace) {
    Entry *entry = entries_at(getIdxFromId(trace.id, trace.reset_epoch));
    return entry->id_ == trace.id && entry->reset_epoch_ == trace.reset_epoch ? entry : NULL;
}

void reset_all(void) {
    pthread_mutex_lock(&mutex_);
    if (size_ > 0) {
        size_t epochs = ++reset_epoch_ + 1;
        reset_epoch_start_idx_ = realloc(reset_epoch_start_idx_, epochs * sizeof(size_t));
        reset_epoch_start_idx_[reset_epoch_] = next_;
        id_ = 0;
    }
    pthread_mutex_unlock(&mutex_);
}

Dump dump_entries(void) {
    Dump dump = {0};
    pthread_mutex_lock(&mutex_);
    for (size_t idx = 0; idx < size_; idx++)
        if (entries_[idx].reset_epoch_ == reset_epoch_) dump.entries[dump.size++] = entries_[idx];
    pthread_mutex_unlock(&mutex_);
    return dump;
}
