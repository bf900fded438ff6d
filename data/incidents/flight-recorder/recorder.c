// PyTorch's flight recorder, cut down to the parts that a reset touches.
#include <assert.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

enum { max_entries_ = 4 };

typedef struct { size_t id; } TraceIdentifier;
typedef struct { size_t id_; int op_id_; bool retired_; int duration_; } Entry;
typedef struct { size_t size; Entry entries[max_entries_]; } Dump;

static pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER; // guards every variable below
static Entry entries_[max_entries_];
static size_t size_; // how many slots are in use
static size_t next_; // the slot to fill next
static size_t id_;   // the id to hand out next

// Stands for entries_.at(idx) on a std::vector, which throws std::out_of_range.
static Entry *entries_at(size_t idx) {
    assert(idx < size_);
    return &entries_[idx];
}

static void wait_for_driver(void);

// Stands for a call into the GPU driver, which can hang. Here operation n takes 10n ms.
static int getDurationFromEvent(int op_id) {
    wait_for_driver();
    return 10 * op_id;
}

TraceIdentifier record(int op_id) {
    pthread_mutex_lock(&mutex_);
    TraceIdentifier trace = {id_++};
    Entry entry = {.id_ = trace.id, .op_id_ = op_id};
    entries_[next_] = entry;
    if (size_ < max_entries_) size_++;
    next_ = (next_ + 1) % max_entries_;
    pthread_mutex_unlock(&mutex_);
    return trace;
}

// The entry that `trace` names, or NULL if a newer one has taken its slot.
static Entry *find(TraceIdentifier trace) {
    Entry *entry = entries_at(trace.id % max_entries_);
    return entry->id_ == trace.id ? entry : NULL;
}

void retire_id(TraceIdentifier trace) {
    pthread_mutex_lock(&mutex_);
    Entry *entry = find(trace);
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
    pthread_mutex_unlock(&mutex_);
}

Dump dump_entries(void) {
    Dump dump = {0};
    pthread_mutex_lock(&mutex_);
    for (size_t idx = 0; idx < size_; idx++) dump.entries[dump.size++] = entries_[idx];
    pthread_mutex_unlock(&mutex_);
    return dump;
}

// The rest is invented, so that the grader can make the driver hang. Until it does, the driver
// adds no steps to a run.
static pthread_mutex_t driver = PTHREAD_MUTEX_INITIALIZER;
static bool driver_has_hung;

__attribute__((no_sanitize("thread"))) static void wait_for_driver(void) {
    if (!driver_has_hung) return;
    pthread_mutex_lock(&driver);
    pthread_mutex_unlock(&driver);
}

void hang_driver(void) { driver_has_hung = true; pthread_mutex_lock(&driver); }
void release_driver(void) { pthread_mutex_unlock(&driver); }
