/* Pointers to local variables, which may outlast them.
 *
 * A stack is reused, so an address alone does not say which variable was meant. Instead we follow
 * the pointers. A local is *exposed* once a hook has seen its address stored, or given to a new
 * thread. Each call or pass of a loop starts a new *life* of it, and each word that holds its
 * address remembers the life. A thread that loads the word then knows that life, and may not use
 * the address once all the lives that it knows there have ended.
 */
#include "memory/memory.h"

enum { MAX_SCANNED_BYTES = 1024 };

struct holder {
    word value, life;
    struct local *local;
    word place;
};

static struct local *living[MAX_THREADS], *exposed[MAX_THREADS]; /* the newest first */
static struct local *buried;
static struct map holders;

static bool has(const word *set, const struct thread *thread) {
    return set[thread->id / 64] >> thread->id % 64 & 1;
}

static void add(word *set, const struct thread *thread) {
    set[thread->id / 64] |= (word)1 << thread->id % 64;
}

static bool covers(const struct local *local, word address) {
    return address - local->start < local->size;
}

/* What has no name is taken together: the temporaries between two variables, or all that lies
 * beneath the frame, as a variable-length array does. Returns the address at which that ends. */
static word unnamed_part(const struct frame *frame, word address, word *start) {
    word end = address < frame->bottom ? frame->bottom : frame->top;
    *start = address < frame->bottom ? self->stack_pointer : frame->bottom;
    if (address < frame->bottom && frame + 1 < self->frames + self->depth)
        *start = frame[1].top;
    for (word i = 0; address >= frame->bottom && i < frame->function->local_count; i++) {
        const struct variable_row *row = &plan->variables[frame->function->first + i];
        word at = frame->base + row->offset;
        if (at > address && at < end)
            end = at;
        else if (at <= address)
            *start = at + row->size;
    }
    return end;
}

/* Of the running thread. It is the same record for each life of a variable at one address. */
static struct local *local_in(const struct frame *frame, word address) {
    static struct map locals;
    const struct variable_row *row = variable_near(frame, address);
    word start = row ? frame->base + row->offset : 0;
    word end = row ? start + row->size : unnamed_part(frame, address, &start);
    struct local *local =
        map_entry(&locals, mix(mix(0, end), (word)frame->function), sizeof *local);
    if (!local->owner) {
        *local = (struct local){.earlier = exposed[self->id], .owner = self, .end = FLAW_RETURNED};
        exposed[self->id] = local;
    }
    if (local->end || start < local->start) {
        local->start = start;
        local->size = end - start;
        local->variable = row;
        local->frame = *frame;
    }
    return local;
}

static struct local *expose(word address) {
    const struct frame *frame = frame_over(self, address);
    if (!frame || address < self->stack_pointer)
        return NULL;
    struct local *local = local_in(frame, address);
    if (local->end && is_in_scope(frame, local->variable)) {
        local->end = 0;
        local->is_shared = false;
        local->depth = frame - self->frames + 1;
        local->next = living[self->id];
        living[self->id] = local;
    }
    return local;
}

/* What the running thread means by an address on another's stack. */
static struct local *meant_by(const struct thread *owner, word address, bool *is_stale) {
    struct local *alive = NULL, *stale = NULL, *ended = NULL;
    *is_stale = false;
    for (struct local *local = living[owner->id]; local; local = local->next) {
        if (covers(local, address) && has(local->known_to, self))
            return local;
        if (covers(local, address) && !alive)
            alive = local;
    }
    for (struct local *local = exposed[owner->id]; local; local = local->earlier) {
        if (covers(local, address) && has(local->stale_to, self) && !stale)
            stale = local;
        if (covers(local, address) && !ended)
            ended = local;
    }
    /* No hook sees how Python comes by an address. */
    *is_stale = stale || (!alive && ended && !self->in_python);
    return stale ? stale : *is_stale ? ended : alive;
}

static struct holder holder_for(word value) {
    struct thread *owner = stack_owner(value);
    bool is_stale = false;
    struct local *local = !owner          ? NULL
                          : owner == self ? expose(value)
                                          : meant_by(owner, value, &is_stale);
    return (struct holder){value, local ? local->life - (is_stale || local->end) : 0, local, 0};
}

static void learn(const struct thread *thread, const struct holder *holder) {
    struct local *local = holder->local;
    if (local)
        add(holder->life == local->life ? local->known_to : local->stale_to, thread);
}

void give_pointer(const struct thread *thread, word value) {
    struct holder holder = holder_for(value);
    learn(thread, &holder);
    keep_loan(value);
    note_given_thread_address(thread, value);
}

void note_stored_pointer(word address, word value) {
    struct holder holder = holder_for(value);
    holder.place = address;
    if (holder.local)
        *(struct holder *)map_entry(&holders, address, sizeof holder) = holder;
}

/* The owner uses these addresses for its later variables, and no hook can tell that from a use of
 * the stale pointer. So that pointer is led to a *grave*, where nothing else ever is. */
static void bury(word *pointer, struct local *local) {
    if (!local->grave) {
        local->grave = (word)allocate(local->size + 1);
        local->next_buried = buried;
        buried = local;
    }
    *pointer += local->grave - local->start;
}

static bool has_returned(const struct local *local) {
    const struct frame *frame = frame_over(self, local->start);
    return !frame || frame->serial != local->frame.serial;
}

/* A newer frame may have been given the same value with no hook to see it. */
static bool is_older(word address, const struct local *local) {
    const struct frame *frame = stack_owner(address) == self ? frame_over(self, address) : NULL;
    return !frame || (address >= frame->bottom && frame->serial < local->frame.serial);
}

void note_loaded_pointer(word address, word value, enum access access) {
    struct thread *owner = stack_owner(value);
    if (!owner)
        return;
    struct holder *holder = map_find(&holders, address);
    if (holder && holder->value == value) {
        struct local *local = holder->local;
        learn(self, holder);
        if (owner == self && local->end && has_returned(local) && local->variable &&
            covers(local, value) && access == ACCESS_READ && is_older(address, local))
            bury((word *)address, local);
    } else if (owner != self) { /* it was copied unseen, as realloc does */
        for (struct local *local = living[owner->id]; local; local = local->next)
            if (covers(local, value))
                add(local->known_to, self);
    }
}

/* A returned pointer passes no hook. But as a call begins, nothing can rightly point into it. */
void bury_returned_pointers(const struct frame *returned, const struct frame *scanned) {
    word limit = self->frames[self->depth - 1].top;
    word *slot = (word *)scanned->top;
    for (word i = 0; i < MAX_SCANNED_BYTES / sizeof *slot && (word)--slot >= scanned->bottom; i++) {
        struct local *local =
            *slot < limit && variable_near(returned, *slot) ? local_in(returned, *slot) : NULL;
        if (local && local->end && covers(local, *slot))
            bury(slot, local);
    }
}

static NORETURN void use_too_late(const struct local *local, enum access access) {
    blame_local(&local->frame, local->start, local->departure);
    breach(attempt_of(access), (void *)local->start, local->last_end ?: FLAW_RETURNED);
}

void check_graves(word address, enum access access) {
    for (const struct local *local = buried; local; local = local->next_buried)
        if (address - local->grave < local->size)
            use_too_late(local, access);
}

static void check_own_stack(word address, enum access access) {
    if (address >= self->stack_pointer) {
        const struct frame *frame = frame_over(self, address);
        if (frame && frame->ended_scopes && !is_in_scope(frame, variable_near(frame, address))) {
            struct local *local = local_in(frame, address);
            local->last_end = FLAW_OUT_OF_SCOPE;
            use_too_late(local, access);
        }
        return;
    }
    for (word i = self->depth; i < self->frame_room && self->frames[i].serial; i++)
        if (variable_near(&self->frames[i], address))
            use_too_late(local_in(&self->frames[i], address), access);
    for (const struct local *local = exposed[self->id]; local; local = local->earlier)
        if (local->end && covers(local, address))
            use_too_late(local, access);
}

/* A thread's result passes no hook. */
static void check_ended_stack(const struct thread *owner, word address, enum access access) {
    const struct frame *frame = owner->frames;
    const struct variable_row *row = frame && owner->id ? variable_near(frame, address) : NULL;
    if (row) {
        blame_local(frame, frame->base + row->offset, 0);
        breach(attempt_of(access), (void *)(frame->base + row->offset), FLAW_RETURNED);
    }
}

void check_local(const struct thread *owner, word address, word size, enum access access,
                 bool is_touch) {
    bool is_stale;
    struct local *local = owner == self ? NULL : meant_by(owner, address, &is_stale);
    if (local) {
        use_made_up_byte(LIFE_OF(local), ACCESS_READ, is_touch);
        local->is_shared = true;
        if (is_stale && !local->variable && !(access & ACCESS_WRITE))
            check_remains(address, size, access); /* which knows more about a temporary */
        if (is_stale)
            use_too_late(local, access);
    } else if (owner == self && !self->in_python) {
        check_own_stack(address, access);
    } else if (owner->state == THREAD_ENDED && !owner->is_lost) {
        check_ended_stack(owner, address, access);
    }
    check_local_bounds(owner, address, size, access);
}

static word scope_holding(const struct local *local) {
    if (local->variable)
        return local->variable->scope;
    return local->start < local->frame.bottom ? DYNAMIC_ARRAYS : TEMPORARIES;
}

/* An exposed local of the innermost frame that is in this scope. Scope 0 is the whole frame. */
struct local **next_to_end(word scope) {
    for (struct local **link = &living[self->id]; *link; link = &(*link)->next)
        if ((*link)->depth >= self->depth && (!scope || scope_holding(*link) == scope))
            return link;
    return NULL;
}

void end_local(struct local **link, enum flaw end, bool is_touch) {
    struct local *local = *link;
    *link = local->next;
    local->end = local->last_end = end;
    local->life++;
    for (word i = 0; i < MAX_THREADS / 64; i++) {
        local->stale_to[i] |= local->known_to[i];
        local->known_to[i] = 0;
    }
    local->departure = journal_departure(0, 0, end);
    if (is_touch)
        touch_memory(LIFE_OF(local), 1, true);
    check_races_at_end(LIFE_OF(local), local->start, local->size);
    check_races(LIFE_OF(local), 1, ACCESS_WRITE | ACCESS_QUIET, 0);
    /* Or else no loop that calls a function with such a local could be a spin. */
    if (local->is_shared)
        note_change(LIFE_OF(local), 1);
}

word digest_of_locals(const struct thread *owner) {
    word digest = 0;
    for (const struct local *local = exposed[owner->id]; local; local = local->earlier) {
        word others = ~((word)1 << owner->id);
        word known = local->known_to[0] & others, stale = local->stale_to[0] & others;
        if (!local->end || stale) /* to all else it is as if it had never been exposed */
            digest += mix(mix(mix(local->start, !local->end), known), stale);
    }
    return digest;
}

/* A pointer to an earlier life of a variable has the same bytes as one to this life. */
word digest_of_holders(void) {
    word digest = 0;
    const struct holder *holder;
    for (word cursor = 0; (holder = map_next(&holders, &cursor));) {
        const struct thread *owner = stack_owner(holder->place);
        bool is_gone = owner ? holder->place < owner->stack_pointer || !owner->stack_pointer
                             : is_freed(holder->place);
        if (holder->life != holder->local->life && !is_gone &&
            *(const word *)holder->place == holder->value)
            digest += mix(holder->place, holder->value);
    }
    return digest;
}
