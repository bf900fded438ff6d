// One thread's Parker, and the Java code that uses it to wait for a flag.
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

// Upstream's volatile int: each access really happens, and none asks for any ordering.
#define LOAD(x) atomic_load_explicit(&(x), memory_order_relaxed)
#define STORE(x, value) atomic_store_explicit(&(x), value, memory_order_relaxed)

static pthread_mutex_t _mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t _cond = PTHREAD_COND_INITIALIZER;
static atomic_int _counter; // the permit: 0 or 1

// The fast path, which takes no lock.
bool take_permit(void) {
    if (LOAD(_counter) == 0) return false;
    STORE(_counter, 0);
    return true;
}

void park(void) {
    if (take_permit()) return;
    if (pthread_mutex_trylock(&_mutex) != 0) return;
    if (LOAD(_counter) > 0) {
        STORE(_counter, 0);
        pthread_mutex_unlock(&_mutex);
        return;
    }
    pthread_cond_wait(&_cond, &_mutex);
    STORE(_counter, 0);
    pthread_mutex_unlock(&_mutex);
}

void unpark(void) {
    pthread_mutex_lock(&_mutex);
    int before = LOAD(_counter);
    STORE(_counter, 1);
    if (before == 0) pthread_cond_signal(&_cond);
    pthread_mutex_unlock(&_mutex);
}

static atomic_int turn; // a volatile field in Java

void await_turn(int mine) {
    while (turn < mine) park();
}

void give_turn(int next) {
    turn = next;
    atomic_thread_fence(memory_order_seq_cst); // the JVM's own, after a volatile store
    unpark();
}

// For the grader.
void hold_mutex(void) { pthread_mutex_lock(&_mutex); }
void release_mutex(void) { pthread_mutex_unlock(&_mutex); }
