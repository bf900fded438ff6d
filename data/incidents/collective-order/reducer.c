// DistributedDataParallel's reducer, and a process group of two ranks for it to use.
#include <assert.h>
#include <semaphore.h>
#include <stdbool.h>

enum { RANKS = 2, MAX_CALLS = 16, MAX_COUNT = 4 };

typedef enum { ALL_REDUCE, ALL_TO_ALL, BROADCAST, BARRIER } Kind;
typedef struct { Kind kind; int count, values[MAX_COUNT]; sem_t sent; } Call;

static Call calls[RANKS][MAX_CALLS];
static int call_count[RANKS];

__attribute__((constructor)) static void init_process_group(void) {
    for (int rank = 0; rank < RANKS; rank++)
        for (int n = 0; n < MAX_CALLS; n++) sem_init(&calls[rank][n].sent, 0, 0);
}

static void transmit(Call *call) { sem_post(&call->sent); }

// Sends this rank's values, without waiting. Returns the number of the call.
static int start(int rank, Kind kind, const int *values, int count) {
    int n = call_count[rank]++;
    assert(n < MAX_CALLS && 0 < count && count <= MAX_COUNT);
    Call *call = &calls[rank][n];
    call->count = count;
    for (int i = 0; i < count; i++) call->values[i] = values[i];
    call->kind = kind;
    transmit(call);
    return n;
}

// Waits until the other rank's call of that number has sent as many values as ours did.
static const int *finish(int rank, int n) {
    Call *ours = &calls[rank][n], *theirs = &calls[!rank][n];
    for (int got = 0; got < ours->count; got += theirs->count)
        sem_wait(&theirs->sent);
    return theirs->values;
}

// The model's own collective: swaps `lengths` with the other rank's.
void all_to_all(int rank, int *lengths, int count) {
    const int *received = finish(rank, start(rank, ALL_TO_ALL, lengths, count));
    for (int i = 0; i < count; i++) lengths[i] = received[i];
}

// The parameters, in the order in which the model defines them.
enum { BOTTOM, TOP, POSITION, PARAMS };
enum { bucket_cap = 2 };

typedef struct { int size, params[PARAMS], pending, call; } Bucket;

// Each rank keeps its own.
typedef struct {
    int rank, grads[PARAMS];
    bool unused[PARAMS], has_marked_unused_parameters_, has_rebuilt_bucket_;
    Bucket buckets_[PARAMS];
    int bucket_count, bucket_of[PARAMS], next_bucket_;
    int ready_order[PARAMS], ready_count;
} Reducer;

// Deals the parameters, in this order, into buckets of at most `cap`.
static void initialize_buckets(Reducer *r, const int *order, int cap) {
    for (int i = 0; i < PARAMS; i++) {
        r->bucket_of[order[i]] = i / cap;
        r->buckets_[i / cap].params[i % cap] = order[i];
        r->buckets_[i / cap].size = i % cap + 1;
    }
    r->bucket_count = (PARAMS + cap - 1) / cap;
}

// Guesses that gradients will come in the reverse of the order of definition.
Reducer ddp_init(int rank) {
    Reducer reducer = {.rank = rank};
    int guess[PARAMS] = {POSITION, TOP, BOTTOM};
    initialize_buckets(&reducer, guess, bucket_cap);
    return reducer;
}

// After the first iteration, every rank adopts the order that rank 0 saw.
void rebuild_buckets(Reducer *r) {
    if (r->has_rebuilt_bucket_) return;
    for (int param = 0; param < PARAMS; param++)
        if (r->unused[param]) r->ready_order[r->ready_count++] = param;
    const int *received = finish(r->rank, start(r->rank, BROADCAST, r->ready_order, PARAMS));
    initialize_buckets(r, r->rank == 0 ? r->ready_order : received, bucket_cap);
    r->has_rebuilt_bucket_ = true;
}

// Bit n of `used` says that parameter n will get a gradient on this rank.
void prepare_for_backward(Reducer *r, int used) {
    for (int param = 0; param < PARAMS; param++) {
        r->unused[param] = !(used >> param & 1);
        r->grads[param] = 0;
    }
    for (int b = 0; b < r->bucket_count; b++) r->buckets_[b].pending = r->buckets_[b].size;
    r->has_marked_unused_parameters_ = false;
    r->next_bucket_ = r->ready_count = 0;
}

static void all_reduce_bucket(Reducer *r, Bucket *bucket) {
    int values[PARAMS];
    for (int i = 0; i < bucket->size; i++) values[i] = r->grads[bucket->params[i]];
    bucket->call = start(r->rank, ALL_REDUCE, values, bucket->size);
}

// Buckets go out in their own order, each as soon as it can.
static void launch_ready_buckets(Reducer *r) {
    while (r->next_bucket_ < r->bucket_count && r->buckets_[r->next_bucket_].pending == 0)
        all_reduce_bucket(r, &r->buckets_[r->next_bucket_++]);
}

static void mark_variable_ready(Reducer *r, int param) {
    r->buckets_[r->bucket_of[param]].pending--;
    launch_ready_buckets(r);
}

// Called with each gradient. An unused parameter will have none, so nobody should wait for it.
static void autograd_hook(Reducer *r, int param) {
    if (!r->has_marked_unused_parameters_) {
        r->has_marked_unused_parameters_ = true;
        for (int other = 0; other < PARAMS; other++)
            if (r->unused[other]) mark_variable_ready(r, other);
    }
    r->ready_order[r->ready_count++] = param;
    mark_variable_ready(r, param);
}

// Waits for each all-reduce, and adds the other rank's gradients to ours.
static void collect_buckets(Reducer *r) {
    for (Bucket *bucket = r->buckets_; bucket < r->buckets_ + r->bucket_count; bucket++) {
        const int *received = finish(r->rank, bucket->call);
        for (int i = 0; i < bucket->size; i++) r->grads[bucket->params[i]] += received[i];
    }
}

// Called when the backward pass is over.
void finalize_backward(Reducer *r) {
    collect_buckets(r);
}

// Stands for the backward pass of one layer.
void compute_gradient(Reducer *r, int param, int value) {
    r->grads[param] = value;
    autograd_hook(r, param);
}

// For scenarios.
int gradient(Reducer *r, int param) { return r->grads[param]; }
int calls_made(int rank) { return call_count[rank]; }
