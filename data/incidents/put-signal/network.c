// Stands in for libfabric and two network cards. Each call happens all at once.
// Lists only grow, and no reader looks at a count, so calls that commute share no memory.
#include "network.h"
#include <assert.h>
#include <stddef.h>

enum { CAPACITY = 64 };

static struct Card {
    int free_slots;
    Op buffers[CAPACITY];
    Op *posted[CAPACITY];  // message n lands in the nth buffer to be posted
    Op incoming[CAPACITY];
    Completion cq[CAPACITY];
    Op *queue[CAPACITY];
    int posted_end, incoming_end, cq_start, cq_end, queue_start, queue_end;
} card[2];

static int grow(int *end) {
    assert(*end < CAPACITY - 1);
    return (*end)++;
}

static void complete(int to, Kind kind, Op *op) {
    card[to].cq[grow(&card[to].cq_end)] = (Completion){kind, op};
    card[!to].cq[grow(&card[!to].cq_end)] = (Completion){SENT, NULL};
}

static void land(int to, int n) {
    *card[to].posted[n] = card[to].incoming[n];
    complete(to, card[to].incoming[n].kind, card[to].posted[n]);
}

void open_network(int send_slots, int recv_buffers) {
    for (int pe = 0; pe < 2; pe++) {
        card[pe].free_slots = send_slots;
        for (int n = 0; n < recv_buffers; n++) fi_recv(pe, &card[pe].buffers[n]);
    }
}

int fi_send(int pe, Kind kind, int value) {
    if (card[pe].free_slots == 0) return -FI_EAGAIN;
    card[pe].free_slots--;
    if (kind == ACK) {
        complete(!pe, ACK, NULL);
    } else {
        int n = grow(&card[!pe].incoming_end);
        card[!pe].incoming[n] = (Op){kind, value};
        if (card[!pe].posted[n]) land(!pe, n);
    }
    return 0;
}

Completion fi_cq_read(int pe) {
    Completion next = card[pe].cq[card[pe].cq_start];
    if (next.kind != NOTHING) card[pe].cq_start++;
    return next;
}

void putToSend(int pe) { card[pe].free_slots++; }

void fi_recv(int pe, Op *buffer) {
    int n = grow(&card[pe].posted_end);
    card[pe].posted[n] = buffer;
    if (card[pe].incoming[n].kind != NOTHING) land(pe, n);
}

void putToRecv(int pe, Op *op) { card[pe].queue[grow(&card[pe].queue_end)] = op; }

Op *getNextRecv(int pe) {
    Op *next = card[pe].queue[card[pe].queue_start];
    if (next) card[pe].queue_start++;
    return next;
}
