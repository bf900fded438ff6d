// NVSHMEM's libfabric transport, cut down to atomics. Each PE is really a process of its own.
#define _GNU_SOURCE
#include "network.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

static pthread_mutex_t gdrRecvMutex[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static atomic_int counter[2]; // the word in GPU memory that the peer adds to
static atomic_int unacked[2]; // operations that the peer has yet to acknowledge
static atomic_int served[2];  // operations performed for the peer, and acknowledged
static atomic_int fetched[2] = {-1, -1}; // the reply to a fetch_add, once it has come

void progress(int pe);

static bool try_again(int pe, int status) {
    if (status != -FI_EAGAIN) return false;
    progress(pe); // only reading completions can free a send slot
    return true;
}

static void send_op(int pe, Kind kind, int value) {
    while (try_again(pe, fi_send(pe, kind, value))) {}
}

static void gdrcopy_amo_ack(int pe) {
    send_op(pe, ACK, 0);
    served[pe]++;
}

// The CPU reads and then writes GPU memory. Only gdrRecvMutex makes the pair atomic.
static void perform_gdrcopy_amo(int pe, Op *op) {
    int old_value = counter[pe];
    counter[pe] = old_value + op->value;
    if (op->kind == FETCH_ADD) send_op(pe, REPLY, old_value);
    gdrcopy_amo_ack(pe);
    fi_recv(pe, op);
}

static void put_signal_completion(int pe, Op *op) {
    pthread_mutex_lock(&gdrRecvMutex[pe]);
    perform_gdrcopy_amo(pe, op);
    pthread_mutex_unlock(&gdrRecvMutex[pe]);
}

static void process_amos(int pe) {
    for (Op *op; (op = getNextRecv(pe));) {
        if (op->kind == REPLY) {
            fetched[pe] = op->value;
            fi_recv(pe, op);
        } else {
            perform_gdrcopy_amo(pe, op);
        }
    }
}

static void process_completion(int pe, Completion next) {
    if (next.kind == SENT) putToSend(pe);
    if (next.kind == ACK) unacked[pe]--;
    if (next.kind == SIGNAL) put_signal_completion(pe, next.op);
    if (next.kind == FETCH_ADD || next.kind == REPLY) putToRecv(pe, next.op);
}

void progress(int pe) {
    process_completion(pe, fi_cq_read(pe));
    if (pthread_mutex_trylock(&gdrRecvMutex[pe]) == 0) {
        process_amos(pe);
        pthread_mutex_unlock(&gdrRecvMutex[pe]);
    }
}

void put_signal(int pe, int value) {
    unacked[pe]++;
    send_op(pe, SIGNAL, value);
}

void fetch_add(int pe, int value) {
    unacked[pe]++;
    send_op(pe, FETCH_ADD, value);
}

// Polls until all that this PE sent is acknowledged, and it has served all that it expects.
void finish(int pe, int expected) {
    while (unacked[pe] > 0 || served[pe] < expected) progress(pe);
}

int counter_of(int pe) { return counter[pe]; }
int fetched_by(int pe) { return fetched[pe]; }
