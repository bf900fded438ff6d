// One OpenReg stream: a queue of tasks, and a worker that runs them in order.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { CAPACITY = 4 }; // enough for every scenario: the limit is ours, not upstream's

static pthread_mutex_t mtx = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t cv = PTHREAD_COND_INITIALIZER;
static atomic_bool stop_flag;
static int tasks[CAPACITY], head, tail; // guarded by mtx
static int total;                       // a task is a number, and running it adds it to this

// The caller holds mtx.
static void wait_for_work(void) {
    while (head == tail && !stop_flag)
        pthread_cond_wait(&cv, &mtx);
}

// Runs tasks until the stream has been stopped and none is left.
void worker_loop(void) {
    while (true) {
        pthread_mutex_lock(&mtx);
        wait_for_work();
        if (head == tail) break;
        int task = tasks[head++];
        pthread_mutex_unlock(&mtx);
        total += task;
    }
    pthread_mutex_unlock(&mtx);
}

void addTaskToStream(int task) {
    pthread_mutex_lock(&mtx);
    assert(tail < CAPACITY);
    tasks[tail++] = task;
    pthread_mutex_unlock(&mtx);
    pthread_cond_signal(&cv);
}

// The first half of the stream's destructor. The second half joins the worker.
void stop(void) {
    stop_flag = true;
    pthread_cond_signal(&cv);
}

// For scenarios, once the worker has ended.
int work_done(void) { return total; }
