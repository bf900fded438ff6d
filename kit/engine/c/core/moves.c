/* Records each move and what it touched, for the search. */
#include "runtime.h"

/* A move that touches more memory than this is taken to touch everything. */
enum { MAX_MEMORY_TOUCHES = 512, MAX_TOUCHES = MAX_MEMORY_TOUCHES + 4 * MAX_THREADS };
enum { HEADER_WORDS = sizeof(struct move_header) / sizeof(word) };

#define GATE_CELL ((word)1 << 60)
#define TOUCH_WRITES ((word)1 << 8)
#define TOUCH_IS_GATE ((word)1 << 9)

static struct move_header *move;

static void start_record(const struct thread *thread, word flags) {
    if (report->move_words + HEADER_WORDS + 2 * MAX_TOUCHES > MOVE_WORDS)
        give_up("touched more shared state than one execution may");
    move = (struct move_header *)&exchange->moves[report->move_words];
    *move = (struct move_header){.thread = thread->id, .options = 1, .flags = flags};
    if (thread->want.gate && !can_time_out(thread)) {
        move->gate = GATE_CELL | thread->want.gate->key;
        move->needs = thread->want.needs;
    }
}

static void end_record(void) {
    report->move_words += HEADER_WORDS + 2 * move->touch_count;
    move = NULL;
}

void open_move(void) {
    report->heartbeat++;
    if (report->move_count == MAX_MOVES)
        give_up("was still going at the limit of 20,000 steps");
    if (report->move_count < plan->root_length)
        journal_for(self, EVENT_MOVE, 0, 0);
    start_record(self, 0);
}

void close_move(void) {
    if (!move)
        return;
    report->move_count++;
    wake_sleepers(move);
    end_record();
}

static void add_touch(word cell, word details) {
    word *touch = (word *)(move + 1);
    for (word i = 0; i < move->touch_count; i++, touch += 2) {
        if (touch[0] != cell)
            continue;
        /* A gate has one touch, which keeps the state that the move first found. */
        if (details & TOUCH_IS_GATE) {
            touch[1] |= details & TOUCH_WRITES;
            return;
        }
        if ((touch[1] & TOUCH_WRITES) == (details & TOUCH_WRITES)) {
            touch[1] |= details;
            return;
        }
    }
    if (!(details & TOUCH_IS_GATE) && move->touch_count >= MAX_MEMORY_TOUCHES) {
        move->flags |= MOVE_TOUCHES_ALL;
        return;
    }
    if (move->touch_count == MAX_TOUCHES)
        give_up("touched more shared state than one step may");
    touch[0] = cell;
    touch[1] = details;
    move->touch_count++;
}

/* The bytes of an eight-byte cell that a range covers. */
word cell_mask(word cell, word address, word size) {
    word first = address > 8 * cell ? address - 8 * cell : 0;
    word end = address + size < 8 * cell + 8 ? address + size - 8 * cell : 8;
    return (1u << end) - (1u << first);
}

void touch_memory(word address, word size, bool writes) {
    for (word cell = address / 8; move && 8 * cell < address + size; cell++) {
        if (move->flags & MOVE_TOUCHES_ALL)
            return;
        add_touch(cell, cell_mask(cell, address, size) | (writes ? TOUCH_WRITES : 0));
    }
}

/* Call it before changing the gate. */
void touch_gate(struct gate *gate, bool writes) {
    word open = ~gate->closed & GATE_ALL_BITS;
    if (move)
        add_touch(GATE_CELL | gate->key,
                  0xff | (writes ? TOUCH_WRITES : 0) | TOUCH_IS_GATE | open << 16);
}

void flag_move(word flags) {
    move->flags |= flags;
}

void record_choice(word choice, word options) {
    move->choice = choice;
    move->options = options;
    journal_for(self, EVENT_CHOICE, 0, choice);
}

/* A move that a thread never got to make still races with what kept it out. */
void record_unrun_move(const struct thread *thread) {
    start_record(thread, MOVE_NEVER_RAN);
    if (thread->want.gate)
        touch_gate(thread->want.gate, thread->want.changes_gate);
    end_record();
}

/* It could have been made in the place of the next move. */
void record_rival_timeout(const struct thread *thread) {
    start_record(thread, MOVE_NEVER_RAN | MOVE_IS_BARRIER);
    end_record();
}
