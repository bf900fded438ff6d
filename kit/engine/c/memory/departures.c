/* The ends of lives: of a scope's variables, of an object, and of what Python has lent.
 * Each is a write that conflicts with every use, so the search tries it before and after them. */
#include "memory/memory.h"

/* A scheduling point that a schedule counts apart from the others on its line. */
bool begin_departure(void) {
    self->is_departing = true;
    bool is_touch = begin_access();
    self->is_departing = false;
    return is_touch;
}

void end_locals(word scope) {
    if (!next_to_end(scope))
        return;
    bool is_touch = begin_departure();
    for (struct local **link; (link = next_to_end(scope));)
        end_local(link, scope ? FLAW_OUT_OF_SCOPE : FLAW_RETURNED, is_touch);
}

void end_object(word start, word size, word class) {
    if (size && can_follow_object(start))
        leave_remains(start, size, class, begin_departure());
}

/* One whose destructor has said so already keeps that record. */
void end_elements(word first, word size, word element_size) {
    if (!size || !heap_block(first) || has_remains(first))
        return;
    bool is_touch = begin_departure();
    for (word at = first; at < first + size && at < first + MAX_FOLLOWED_BYTES; at += element_size)
        leave_element(at, element_size, is_touch);
}

#define FOR_EACH_OBJECT_PARAMETER(row, function)                                                   \
    for (const struct variable_row *                                                               \
             row = plan->variables + (function)->first + (function)->local_count,                  \
            *end = row + (function)->object_count;                                                 \
         row < end; row++)

void begin_parameters(const struct frame *frame) {
    FOR_EACH_OBJECT_PARAMETER(row, frame->function) {
        replace_remains(*(word *)(frame->base + row->offset), row->size);
    }
}

void end_parameters(const struct frame *frame) {
    FOR_EACH_OBJECT_PARAMETER(row, frame->function) {
        if (can_follow_object(*(word *)(frame->base + row->offset)))
            leave_parameter(frame, row, begin_departure());
    }
}

/* Each block with variables has a marker among them: see program/compile/scopes.py. */
static word scope_of(const char *marker) {
    const struct variable_row *row =
        self && self->depth ? variable_near(&self->frames[self->depth - 1], (word)marker) : NULL;
    return row ? row->scope : 0;
}

EXPORT void __kit_enter_scope(char *marker) {
    word scope = scope_of(marker);
    if (!scope)
        return;
    self->frames[self->depth - 1].open_scopes++;
    if (scope < MAX_SCOPES)
        self->frames[self->depth - 1].ended_scopes &= ~((word)1 << scope);
}

EXPORT void __kit_leave_scope(char *marker) {
    word scope = scope_of(marker);
    if (!scope)
        return;
    finish_write();
    if (next_to_end(scope)) {
        ENTER_STATELESS();
        end_locals(scope);
    }
    self->frames[self->depth - 1].open_scopes--;
    if (forget_dynamic_arrays() && next_to_end(DYNAMIC_ARRAYS)) {
        ENTER_STATELESS();
        end_locals(DYNAMIC_ARRAYS);
    }
    if (scope < MAX_SCOPES)
        self->frames[self->depth - 1].ended_scopes |= (word)1 << scope;
}

/* After a statement: see program/compile/temporaries.py. The caller's frame may not be kept. */
EXPORT void __kit_end_unnamed(void *pointer) {
    if (!self || !self->depth || self->frames[self->depth - 1].pointer != (word)pointer)
        return;
    finish_write();
    if (next_to_end(TEMPORARIES)) {
        ENTER_STATELESS();
        end_locals(TEMPORARIES);
    }
}

EXPORT void kit_drop_loan(word site, word start) {
    struct loan *loan = loan_at(start);
    finish_write();
    self->site = PYTHON_SITE | site;
    use_made_up_byte(LIFE_OF(loan), ACCESS_WRITE, begin_departure());
    loan->is_dropped = true;
    loan->departure = journal_departure(start, 0, FLAW_DROPPED);
}

/* Before a callback's first line. */
EXPORT void kit_call_loan(word site, word start) {
    if (!self || !self->depth || !loan_at(start))
        return;
    finish_write();
    word caller = self->site;
    self->site = PYTHON_SITE | site;
    check_loan(start, 1, ACCESS_QUIET, begin_departure());
    self->site = caller;
}

/* What -fsanitize=bounds calls for an index outside an array, even one inside a struct. */
struct index_check {
    const char *file;
    uint32_t line, column;
    const struct {
        uint16_t kind, bits_and_sign; /* twice the logarithm of its width, plus 1 if it is signed */
    } *array_type, *index_type;
};

EXPORT void __ubsan_handle_out_of_bounds(const struct index_check *check, word index) {
    ENTER();
    unsigned form = check->index_type->bits_and_sign, spare = 64 - (1 << form / 2);
    if (form & 1 && spare < 64)
        index = (int64_t)(index << spare) >> spare;
    journal(EVENT_BLAME, 0, index, &check->column, sizeof check->column);
    breach(ACTION_USE, NULL, FLAW_BAD_INDEX);
}
