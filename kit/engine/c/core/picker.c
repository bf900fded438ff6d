/* Who runs next: what the plan says, and after that whoever needs the fewest switches. */
#include "core/core.h"

static bool asleep[MAX_THREADS];
static word sleeping_count;
word planned_choice;
static const struct move *has_chosen; /* the last move to call try_each_first */

/* How often the running thread has come to each place during its turn. */
struct visits {
    word turn, count;
};
static struct map visits;
static word turn = 1, last_place, last_visit;

/* Kept in shared memory, so that a parent goes on from where its forked child ended. */
#define cursor (report->cursor)
#define choices_end (report->choices_end)

static const struct segment *segment(void) {
    return &plan->segments[report->segment];
}

static NORETURN void misfit(enum misfit why) {
    end_execution(ENDING_MISFIT, why);
}

static struct thread *start_segment(void) {
    choices_end = cursor + segment()->choices;
    report->chances_end = report->chance_cursor + segment()->chances;
    FOR_EACH_THREAD(thread) {
        if (thread->name != segment()->name || thread->ordinal != segment()->ordinal)
            continue;
        if (!can_run(thread) && thread->state != THREAD_SPINNING)
            misfit(MISFIT_CANNOT_RUN);
        return thread;
    }
    misfit(MISFIT_NO_SUCH_THREAD);
}

static bool at_segment_stop(void) {
    return segment()->visits && last_place == segment()->place && last_visit == segment()->visits;
}

static void check_choices_used(void) {
    if (cursor != choices_end || report->chance_cursor != report->chances_end)
        misfit(MISFIT_CHOICE);
}

static bool anyone_spins(void) {
    FOR_EACH_THREAD(thread) {
        if (thread->state == THREAD_SPINNING)
            return true;
    }
    return false;
}

static bool goes_on_by_itself(void) {
    return self->state == THREAD_LIVE && is_eager(self);
}

static struct thread *pick_by_segment(void) {
    if (goes_on_by_itself() && !at_segment_stop())
        return self;
    if (segment()->visits && !at_segment_stop())
        misfit(MISFIT_STOP_NOT_REACHED);
    check_choices_used();
    bool is_last = report->segment + 1 == plan->segment_count;
    if (!anyone_can_run() && (is_last || !anyone_spins()))
        return NULL;
    if (is_last)
        misfit(MISFIT_TOO_SHORT);
    report->segment++;
    return start_segment();
}

static struct thread *pick_by_prefix(void) {
    while (cursor < plan->prefix_length) {
        struct choice entry = plan->prefix[cursor];
        struct thread *thread = threads[entry.thread];
        /* A person may send a spinner round again, to see that nothing comes of it. */
        bool spins_again = thread && thread->state == THREAD_SPINNING && cursor < plan->root_length;
        if (spins_again || (thread && can_run(thread))) {
            cursor++;
            planned_choice = entry.choice;
            return thread;
        }
        if (!anyone_can_run())
            break;
        if (plan->steering == STEER_EXACTLY)
            misfit(MISFIT_CANNOT_RUN);
        cursor++;
    }
    planned_choice = 0;
    return NULL;
}

/* To start, or to wake, is a move that nothing can overtake. */
static struct thread *pick_uncontested(void) {
    FOR_EACH_THREAD(thread) {
        word key = thread->want.gate ? thread->want.gate->key : 0;
        bool is_own = key == KEY_START + thread->id || key == KEY_WAKE + thread->id;
        if (is_own && is_eager(thread) && !asleep[thread->id])
            return thread;
    }
    return NULL;
}

static struct thread *pick_by_default(void) {
    /* One fixed order of threads leaves fewer states to tell apart. */
    bool keeps_order = matches_states() && plan->steering == STEER_EXACTLY;
    struct thread *uncontested = keeps_order ? pick_uncontested() : NULL;
    if (uncontested)
        return uncontested;
    if (!keeps_order && goes_on_by_itself() && !asleep[self->id])
        return self;
    struct thread *first_due = NULL;
    FOR_EACH_THREAD(thread) {
        if (!can_run(thread) || asleep[thread->id])
            continue;
        if (is_eager(thread))
            return thread;
        if (!first_due || thread->want.deadline < first_due->want.deadline)
            first_due = thread;
    }
    return first_due;
}

/* A search from here cannot go back to let a parked spinner read later, so it starts them anew. */
static void leave_root(void) {
    bool goes_on = anyone_can_run();
    FOR_EACH_THREAD(thread) {
        if (goes_on)
            journal_for(thread, EVENT_STANDING, can_run(thread), thread->state);
        if (plan->steering == STEER_EXACTLY && thread->state == THREAD_SPINNING)
            thread->state = THREAD_LIVE;
    }
}

struct thread *pick_next(void) {
    if (report->move_count == plan->root_length)
        leave_root();
    word segment_before = report->segment;
    struct thread *next;
    if (plan->steering == STEER_SEGMENTS)
        next = pick_by_segment();
    else if (plan->steering == STEER_RANDOMLY)
        next = pick_by_priority();
    else if (!(next = pick_by_prefix()))
        next = pick_by_default();
    report->preemptions += next != self && goes_on_by_itself();
    bool is_same_turn = next == self && goes_on_by_itself() && segment_before == report->segment;
    if (next && plan->keeps_journal && !is_same_turn) {
        if (goes_on_by_itself())
            JOURNAL(EVENT_PREEMPT, last_place, last_visit);
        journal_for(next, EVENT_TURN, 0, 0);
        turn++;
    }
    return next;
}

static void put_sleepers_to_sleep(void) {
    memset(asleep, 0, sizeof asleep);
    sleeping_count = 0;
    for (word i = 0; i < plan->sleeper_count; i++) {
        sleeping_count += !asleep[plan->sleepers[i].thread];
        asleep[plan->sleepers[i].thread] = true;
    }
}

void start_picking(void) {
    put_sleepers_to_sleep();
    if (plan->steering == STEER_SEGMENTS)
        start_segment();
    else
        pick_by_prefix();
    journal_for(self, EVENT_TURN, 0, 0);
}

void offer_checkpoint(void) {
    if (!resumes_here())
        return;
    put_sleepers_to_sleep();
    cursor = report->move_count;
    planned_choice = plan->prefix[cursor++].choice;
}

word current_place(void) {
    if (self->shadow)
        return self->shadow->place;
    word place = self->in_python ? self->python_place
                 : self->site    ? line_at(users_site())->place
                                 : 0;
    return self->is_departing ? place | PLACE_WITHIN : place;
}

/* Counts a visit to the current line, and says whether the schedule's segment ends on it.
 * Lines are known only while a journal is kept. */
bool stops_here(void) {
    if (proxy_id)
        return upcalls.ask_if_proxy_stops();
    last_place = current_place();
    struct visits *seen = map_entry(&visits, last_place, sizeof *seen);
    if (seen->turn != turn)
        *seen = (struct visits){turn, 0};
    last_visit = ++seen->count;
    return plan->steering == STEER_SEGMENTS && at_segment_stop();
}

static word take_option(word options) {
    offer_checkpoint();
    if (is_probing)
        note_progress();
    if (has_chosen == current_move && current_move->choice)
        give_up("met two choices in one step");
    word taken = has_chosen == current_move ? current_move->options - 1 : 0;
    word choice = planned_choice > taken ? planned_choice - taken : 0;
    if (plan->steering == STEER_RANDOMLY)
        choice = random_below(options);
    if (plan->steering == STEER_SEGMENTS)
        choice = cursor < choices_end ? plan->prefix[cursor++].choice : 0;
    if (choice >= options) {
        if (plan->steering != STEER_LOOSELY)
            misfit(MISFIT_CHOICE);
        choice = 0;
    }
    record_choice(choice ? taken + choice : 0, taken + options);
    return choice;
}

/* A move may call this or try_each, once. */
word choose(word options) {
    if (options < 2)
        return 0;
    word choice = take_option(options);
    journal_for(self, EVENT_CHOICE, 0, choice);
    return choice;
}

/* A choice that a schedule string does not hold. What comes of it goes through by_chance. */
word try_each(word options) {
    return options < 2 || !executing || plan->steering == STEER_SEGMENTS ? 0 : take_option(options);
}

/* If it returns 0, the move may make another choice, whose options are numbered after these. */
word try_each_first(word options) {
    if (options < 2)
        return 0;
    offer_checkpoint();
    word choice = planned_choice < options ? try_each(options) : 0;
    record_choice(choice, options);
    has_chosen = current_move;
    return choice;
}

/* A schedule string stands alone, so it lists whatever the model decided by what the search knew.
 * In a replay that takes the place of `value`, and 0 stands for what is not listed. */
word by_chance(word value, word options) {
    if (executing && plan->steering == STEER_SEGMENTS) {
        bool is_listed = report->chance_cursor < report->chances_end;
        value = is_listed ? plan->chances[report->chance_cursor++] : 0;
        if (value >= options)
            misfit(MISFIT_CHOICE);
    }
    journal_for(self, EVENT_CHANCE, 0, value);
    return value;
}

/* Chances are tried in the second search, so that a failure which needs none is found first. */
bool tries_chances(void) {
    report->sightings |= SAW_CHANCE;
    return plan->allows_spurious_wake && !self->device_depth;
}

void check_schedule_used(void) {
    if (plan->steering != STEER_SEGMENTS)
        return;
    if (segment()->visits)
        misfit(MISFIT_STOP_NOT_REACHED);
    check_choices_used();
    if (report->segment + 1 < plan->segment_count) {
        report->segment++;
        misfit(MISFIT_TOO_LONG);
    }
}

word sleeping_threads(void) {
    word bits = 0;
    for (word id = 0; id < report->thread_count && id < 64; id++)
        bits |= (word)asleep[id] << id;
    return bits;
}

void wake_sleepers(const struct move *move) {
    if (!move || report->move_count < plan->prefix_length)
        return;
    for (word i = 0; sleeping_count && i < plan->sleeper_count; i++) {
        const struct sleeper_touch *sleeper = &plan->sleepers[i];
        if (asleep[sleeper->thread] && wakes(move, sleeper)) {
            asleep[sleeper->thread] = false;
            sleeping_count--;
        }
    }
}

/* For a move that begins with no scheduling point. */
void skip_planned_move(void) {
    planned_choice = 0;
    if (plan->steering != STEER_SEGMENTS && cursor < plan->prefix_length &&
        plan->prefix[cursor].thread == self->id)
        planned_choice = plan->prefix[cursor++].choice;
}

/* The child's last turn is over, so the parent starts a new one. */
void resume_after_child(void) {
    if (plan->steering == STEER_SEGMENTS) {
        if (report->segment + 1 == plan->segment_count)
            misfit(MISFIT_TOO_SHORT);
        report->segment++;
        if (start_segment() != self)
            misfit(MISFIT_CANNOT_RUN);
    }
    journal_for(self, EVENT_TURN, 0, 0);
    turn++;
}
