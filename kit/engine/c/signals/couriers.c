/* The threads that stand for signals on their way. */
#include "signals/signals.h"

/* It opens when the signal has arrived, or has been called off. */
static struct gate *gate_of(const struct errand *errand) {
    return gate_at(KEY_ERRAND + errand->courier->id);
}

bool is_under_way(const struct errand *errand) {
    if (!errand || errand->courier->is_lost)
        return false;
    touch_gate(gate_of(errand), false);
    return gate_of(errand)->closed;
}

void call_off(const struct errand *errand) {
    if (is_under_way(errand))
        set_gate(gate_of(errand), 0, NULL);
}

/* Mostly the courier's move, but a thread that knows the signal to be due by now makes it itself.
 */
void arrive(const struct errand *errand) {
    set_gate(gate_of(errand), 0, NULL);
    if (errand->deadline) {
        report->sightings |= SAW_TIMEOUT;
        wait_out(errand->deadline);
    }
    if (errand->child)
        note_child_is_over(errand->child);
    if (!errand->is_pending)
        add_pending(errand->target, errand->number, errand->code);
    if (!find_taker(errand->target, errand->number, !errand->is_pending))
        send_courier((struct errand){errand->number, errand->code, .is_pending = true});
}

static void *travel(void *argument) {
    const struct errand *errand = argument;
    if (errand->deadline && by_chance(!!(plan->features & FEATURE_LATE_TIMEOUTS), 2))
        await((struct want){gate_of(errand), GATE_OPEN, false, true, errand->deadline, WAIT_EVENT,
                            KEY_ALARM_TIME});
    flag_move(MOVE_VARIES);
    if (is_under_way(errand))
        arrive(errand);
    mark_ended(self);
    stop(THREAD_ENDED);
    return NULL;
}

/* CRC-32, as `name_hash` in protocol/exchange.py. */
static word hash_of_name(const char *name) {
    uint32_t hash = -1;
    for (word bit = 0; name[bit / 8]; bit++)
        hash = hash >> 1 ^ ((hash ^ name[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
    return ~hash;
}

/* The caller has made a scheduling point. */
struct errand *send_courier(struct errand wanted) {
    need_feature(FEATURE_SIGNALS);
    struct errand *errand = allocate(sizeof *errand);
    const char *name = name_of_signal(wanted.number);
    *errand = wanted;
    uint8_t kind = wanted.deadline     ? ORIGIN_TIMER
                   : wanted.is_pending ? ORIGIN_THREAD
                                       : ORIGIN_OUTSIDE;
    journal(EVENT_COURIER, report->thread_count, wanted.number, &kind, 1);
    errand->courier = spawn(travel, errand, hash_of_name(name), name, report->thread_count + 1);
    errand->courier->is_courier = true;
    report->courier_count++;
    set_gate(gate_of(errand), GATE_ALL_BITS, NULL);
    return errand;
}
