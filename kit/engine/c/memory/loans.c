/* Memory and callbacks that Python has lent to C. python/access/loans.py says when one is dropped.
 * It keeps the object, so that the address is never used for another. */
#include "memory/memory.h"

enum { MAX_LOANS = 1 << 16 };

static struct loan *loans[MAX_LOANS]; /* by address */
static word loan_count;

static word loans_up_to(word address) {
    word low = 0, high = loan_count;
    while (low < high) {
        word middle = (low + high) / 2;
        if (loans[middle]->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The byte just past a loan counts as its own. */
struct loan *loan_at(word address) {
    word count = loans_up_to(address);
    struct loan *loan = count ? loans[count - 1] : NULL;
    return loan && address - loan->start <= loan->size ? loan : NULL;
}

EXPORT void kit_lend(word start, word size) {
    if (loan_count == MAX_LOANS)
        give_up("passed C more than the limit of 65,536 buffers");
    word place = loans_up_to(start);
    memmove(&loans[place + 1], &loans[place], (loan_count++ - place) * sizeof *loans);
    loans[place] = allocate(sizeof(struct loan));
    *loans[place] = (struct loan){.start = start, .size = size};
}

void keep_loan(word address) {
    struct loan *loan = loan_at(address);
    if (loan)
        loan->is_kept = true;
}

/* Whether C has stored a pointer to it, and so might use it after the call. */
EXPORT bool kit_is_loan_kept(word start) {
    return loan_at(start)->is_kept;
}

/* What follows a loan may be another object of Python's, unless this site has walked up to it. */
static bool is_about(struct loan *loan, word address, word size) {
    word end = loan->start + loan->size;
    if (address + size == end)
        loan->site_at_end = self->site;
    return address < end || (!self->in_python && (end % 8 || loan->site_at_end == self->site));
}

void check_loan(word address, word size, enum access access, bool is_touch) {
    struct loan *loan = loan_at(address);
    if (!loan || !is_about(loan, address, size))
        return;
    use_made_up_byte(LIFE_OF(loan), ACCESS_READ, is_touch);
    enum flaw flaw =
        loan->is_dropped ? FLAW_DROPPED : overflow_of(loan->start, loan->size, address, size);
    if (flaw) {
        JOURNAL(EVENT_BLAME, loan->departure, 0);
        breach(attempt_of(access), (void *)loan->start, flaw);
    }
}
