// PyTorch's autograd engine, cut down to how its worker starts and stops.
#include <Python.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

// Not upstream's: lets the grader see what was freed. The end of this file has the rest.
static void *note_freed(void *block);
#define free(block) free(note_freed(block))

typedef enum { NO_TASK, BACKWARD, SHUTDOWN } Task;

// Never freed, because upstream's workers share the ownership of their queues.
typedef struct {
    pthread_mutex_t mutex_;
    pthread_cond_t changed_;
    Task task;
    bool has_sleeper;
    int x, gradient;
} ReadyQueue;

typedef struct {
    ReadyQueue *ready_queue_;
    int tasks_run_;
} Engine;

static Engine *engine;
static bool _reinitialize_engine; // set in a forked child
static bool is_python_engine;     // stands for the subclass PythonEngine
static bool is_windows_dll;       // stands for an #if

static void push(ReadyQueue *queue, Task task) {
    pthread_mutex_lock(&queue->mutex_);
    queue->task = task;
    pthread_cond_broadcast(&queue->changed_);
    pthread_mutex_unlock(&queue->mutex_);
}

static Task pop(ReadyQueue *queue) {
    pthread_mutex_lock(&queue->mutex_);
    queue->has_sleeper = true;
    while (queue->task == NO_TASK)
        pthread_cond_wait(&queue->changed_, &queue->mutex_);
    queue->has_sleeper = false;
    Task task = queue->task;
    queue->task = NO_TASK;
    pthread_mutex_unlock(&queue->mutex_);
    return task;
}

// Asks the worker to stop, unless there is none or a task is queued. Says whether it asked.
static bool push_shutdown_task(Engine *self) {
    ReadyQueue *queue = self->ready_queue_;
    if (!queue) return false;
    pthread_mutex_lock(&queue->mutex_);
    bool noBackward = queue->task == NO_TASK;
    if (noBackward) {
        queue->task = SHUTDOWN;
        pthread_cond_broadcast(&queue->changed_);
    }
    pthread_mutex_unlock(&queue->mutex_);
    return noBackward;
}

// The gradient of x squared. Like upstream's, it needs the engine.
static int evaluate_function(Engine *self, int x) {
    self->tasks_run_++;
    return 2 * x;
}

static void thread_main(Engine *self) {
    ReadyQueue *queue = self->ready_queue_;
    while (pop(queue) != SHUTDOWN) {
        int gradient = evaluate_function(self, queue->x);
        pthread_mutex_lock(&queue->mutex_);
        queue->gradient = gradient;
        pthread_cond_broadcast(&queue->changed_);
        pthread_mutex_unlock(&queue->mutex_);
    }
}

static void thread_init(Engine *self) {
    thread_main(self);
}

// Gives the worker a Python thread state for life, so that tasks can call Python cheaply.
static void python_thread_init(Engine *self) {
    PyGILState_STATE gil = PyGILState_Ensure(); // takes the GIL
    PyThreadState *state = PyEval_SaveThread(); // drops it
    thread_init(self);
    PyEval_RestoreThread(state); // takes it again
    PyGILState_Release(gil);
}

static void *worker(void *self) {
    if (is_python_engine) python_thread_init(self);
    else thread_init(self);
    return NULL;
}

static void start_threads(Engine *self) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, self);
    pthread_detach(thread);
}

static void stop_worker(Engine *self) {
    push_shutdown_task(self);
}

static void destroy_engine(Engine *self) {
    stop_worker(self);
    free(self);
}

Engine *get_engine(void) {
    if (_reinitialize_engine) {
        destroy_engine(engine);
        engine = NULL;
        _reinitialize_engine = false;
    }
    if (!engine) engine = calloc(1, sizeof *engine);
    return engine;
}

// Upstream's engine is a static object, so C++ destroys it when the process exits.
__attribute__((destructor)) static void at_exit(void) {
    if (engine) destroy_engine(engine);
}

static void child_atfork(void) {
    _reinitialize_engine = true;
}

static Engine *started_engine(void) {
    Engine *self = get_engine();
    if (!self->ready_queue_) {
        // In glibc, a mutex or a condition variable that is all zeros is ready for use.
        self->ready_queue_ = calloc(1, sizeof(ReadyQueue));
        start_threads(self);
    }
    return self;
}

// The first backward pass starts the worker, though this one has no work for it.
int backward(int x) {
    return evaluate_function(started_engine(), x);
}

void backward_on_device(int x) {
    ReadyQueue *queue = started_engine()->ready_queue_;
    queue->x = x;
    push(queue, BACKWARD);
}

// Waits for the one pass on the device, whose x must not be 0.
int device_gradient(void) {
    ReadyQueue *queue = engine->ready_queue_;
    pthread_mutex_lock(&queue->mutex_);
    while (!queue->gradient)
        pthread_cond_wait(&queue->changed_, &queue->mutex_);
    int gradient = queue->gradient;
    pthread_mutex_unlock(&queue->mutex_);
    return gradient;
}

// The rest sets the scene for a scenario, and has no counterpart in the engine.

void use_python_engine(void) {
    is_python_engine = true;
    pthread_atfork(NULL, NULL, child_atfork);
}

void use_windows_dll(void) {
    is_windows_dll = true;
}

static void await_empty(ReadyQueue *queue) {
    pthread_mutex_lock(&queue->mutex_);
    while (queue->task != NO_TASK) {
        pthread_mutex_unlock(&queue->mutex_);
        pthread_mutex_lock(&queue->mutex_);
    }
    pthread_mutex_unlock(&queue->mutex_);
}

void await_task_taken(void) {
    await_empty(engine->ready_queue_);
}

// Destroys the engine while the process goes on. Says whether that left the worker asleep.
bool destroy_now(void) {
    ReadyQueue *queue = engine->ready_queue_;
    destroy_engine(engine);
    engine = NULL;
    pthread_mutex_lock(&queue->mutex_);
    bool is_left_asleep = queue->has_sleeper && queue->task != SHUTDOWN;
    pthread_mutex_unlock(&queue->mutex_);
    await_empty(queue); // a SHUTDOWN that nobody takes stops nobody
    return is_left_asleep;
}

static bool keeps_queue_locked;

static void let_worker_wake(void) {
    if (keeps_queue_locked) pthread_mutex_unlock(&engine->ready_queue_->mutex_);
    keeps_queue_locked = false;
}

// Waits until the worker sleeps in pop. A sleeper may wake for no reason and take the queue's
// mutex, so this keeps that mutex until the process has forked or begun to exit.
void keep_worker_asleep(void) {
    ReadyQueue *queue = engine->ready_queue_;
    pthread_mutex_lock(&queue->mutex_);
    while (!queue->has_sleeper) {
        pthread_mutex_unlock(&queue->mutex_);
        pthread_mutex_lock(&queue->mutex_);
    }
    keeps_queue_locked = true;
    pthread_atfork(NULL, let_worker_wake, let_worker_wake);
    atexit(let_worker_wake);
}

int tasks_run(void) { return engine->tasks_run_; }

// These are hidden from the scheduler, so that they add no steps to a run. They need no lock:
// only a search watches a block, and a search runs one thread at a time.
static void *watched;

__attribute__((no_sanitize("thread"))) void watch_block(void *block) { watched = block; }
__attribute__((no_sanitize("thread"))) bool watched_block_is_freed(void) { return !watched; }

__attribute__((no_sanitize("thread"))) static void *note_freed(void *block) {
    if (block && block == watched) watched = NULL;
    return block;
}
