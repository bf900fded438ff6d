// ExecuTorch's thread pool, and the pthreadpool library beneath it, cut down to how they end.
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

// Not upstream's: lets the grader look for leaks. The end of this file does the counting.
static void *counted(void *block, int change);
#define malloc(size) counted(malloc(size), 1)
#define calloc(count, size) counted(calloc(count, size), 1)
#define free(block) free(counted(block, -1))

enum { max_threads = 2 };
enum { range = 3, threadpool_command_shutdown = -1 };

struct thread_info { struct pthreadpool *pool; int number; pthread_t handle; };
struct pthreadpool {
    atomic_int command;        // each job has a new number
    atomic_int active_threads; // workers that have yet to finish the job
    int threads_count;         // the caller is thread 0, and the rest are workers
    int *items;
    struct thread_info threads[max_threads];
};

// The job: square every item.
static void do_share(struct pthreadpool *pool, int number) {
    for (int i = number; i < range; i += pool->threads_count) pool->items[i] *= pool->items[i];
}

static void serve(struct thread_info *thread) {
    struct pthreadpool *pool = thread->pool;
    for (int last = 0, command;; last = command) {
        while ((command = pool->command) == last) sched_yield();
        if (command == threadpool_command_shutdown) return;
        do_share(pool, thread->number);
        pool->active_threads--;
    }
}

static void *worker(void *thread) {
    serve(thread);
    return NULL;
}

static struct pthreadpool *pthreadpool_create(int threads_count) {
    assert(0 < threads_count && threads_count <= max_threads);
    struct pthreadpool *pool = calloc(1, sizeof *pool);
    pool->threads_count = threads_count;
    for (int i = 1; i < threads_count; i++) {
        pool->threads[i] = (struct thread_info){pool, i};
        pthread_create(&pool->threads[i].handle, NULL, worker, &pool->threads[i]);
    }
    return pool;
}

static void pthreadpool_parallelize_1d(struct pthreadpool *pool, int *items) {
    pool->items = items;
    pool->active_threads = pool->threads_count - 1;
    pool->command++;
    do_share(pool, 0);
    while (pool->active_threads) sched_yield();
}

static void pthreadpool_destroy(struct pthreadpool *pool) {
    pool->command = threadpool_command_shutdown;
    for (int i = 1; i < pool->threads_count; i++)
        pthread_join(pool->threads[i].handle, NULL);
    free(pool);
}

static pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER; // guards the two variables below
static struct pthreadpool *threadpool_;
static int is_constructed;

// Stands for the static variable in get_threadpool(), which is made on first use...
static void get_threadpool(void) {
    pthread_mutex_lock(&mutex_);
    if (!is_constructed) threadpool_ = pthreadpool_create(max_threads);
    is_constructed = 1;
    pthread_mutex_unlock(&mutex_);
}

// ...and destroyed when the library is unloaded, or when the process exits.
__attribute__((destructor)) static void ThreadPool_destructor(void) {
    if (threadpool_) pthreadpool_destroy(threadpool_);
}

int get_thread_count(void) {
    pthread_mutex_lock(&mutex_);
    assert(threadpool_);
    int count = threadpool_->threads_count;
    pthread_mutex_unlock(&mutex_);
    return count;
}

void _unsafe_reset_threadpool(int new_thread_count) {
    get_threadpool();
    pthread_mutex_lock(&mutex_);
    assert(threadpool_);
    if (new_thread_count != threadpool_->threads_count && new_thread_count != 0) {
        pthreadpool_destroy(threadpool_);
        threadpool_ = pthreadpool_create(new_thread_count);
    }
    pthread_mutex_unlock(&mutex_);
}

// What a host program calls: load a model, run it, free it.
typedef struct { int items[range]; } Model;

Model *load_model(void) {
    get_threadpool();
    return calloc(1, sizeof(Model));
}

int run(Model *model) {
    *model = (Model){{1, 2, 3}};
    pthread_mutex_lock(&mutex_);
    assert(threadpool_);
    pthreadpool_parallelize_1d(threadpool_, model->items);
    pthread_mutex_unlock(&mutex_);
    return model->items[0] + model->items[1] + model->items[2];
}

void free_model(Model *model) {
    free(model);
}

// The rest is for the grader, and has no counterpart upstream.

int threads_in_pool(void) {
    pthread_mutex_lock(&mutex_);
    int count = threadpool_ ? threadpool_->threads_count : 0;
    pthread_mutex_unlock(&mutex_);
    return count;
}

// The count is hidden from the scheduler, so that it adds no steps to a run. It needs no lock:
// only a search turns it on, and a search runs one thread at a time. It is kept in the host's
// memory, which outlasts the library.
static int *block_count, *unload_count;

__attribute__((no_sanitize("thread"))) static void *counted(void *block, int change) {
    if (block_count && block) *block_count += change;
    return block;
}

__attribute__((no_sanitize("thread"))) static void count_unload(void) { ++*unload_count; }

__attribute__((no_sanitize("thread"))) void count_blocks(int *blocks, int *unloads) {
    block_count = blocks;
    unload_count = unloads;
    atexit(count_unload); // an unload runs this, unless the library is pinned
}
