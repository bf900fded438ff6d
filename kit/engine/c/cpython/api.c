/* Catches C that uses Python's API without the GIL.
 *
 * The snippet calls each function through a slot. While the running thread has no GIL, the slots
 * lead to `refuse` instead. The macros and inline functions call nothing, but their accesses have
 * hooks, at sites that belong to Python's headers. */
#include "cpython/cpython.h"

extern char PyList_Type[], PyDict_Type[], PySet_Type[], PyByteArray_Type[], PyCell_Type[];

static struct api_call {
    struct api_call *next;
    word *slot, function;
} *calls;

static void refuse(void) {
    ENTER();
    breach(ACTION_CALL, NULL, FLAW_NO_GIL);
}

EXPORT void kit_require_gil_for(const char *name) {
    word *slot = slot_of_call(name);
    if (!slot)
        return;
    struct api_call *call = allocate(sizeof *call);
    *call = (struct api_call){calls, slot, overwrite(slot, *slot)};
    calls = call;
}

void allow_api(bool is_allowed) {
    if (calls && is_allowed != (*calls->slot == calls->function))
        for (struct api_call *call = calls; call; call = call->next)
            *call->slot = is_allowed ? call->function : (word)refuse;
}

static bool is_in_header(word site) {
    for (word i = 0; i < plan->api_code_count; i++)
        if (site >= plan->api_code[i].start && site < plan->api_code[i].end)
            return true;
    return false;
}

static bool can_change(const char *type) {
    return type == PyList_Type || type == PyDict_Type || type == PySet_Type ||
           type == PyByteArray_Type || type == PyCell_Type;
}

/* It does no harm to look into what cannot change, such as bytes. The macros read an object's type
 * to check it, or else its size, which comes next. */
void check_api_access(word address, word size, bool writes) {
    if (stack_owner(address) || !is_in_header(self->site))
        return;
    const char *const *field = (const char *const *)address;
    bool may_be_size = address % 16 == 0 && address % getpagesize();
    if (writes ||
        (size == sizeof *field && (can_change(field[0]) || (may_be_size && can_change(field[-1])))))
        breach(ACTION_USE, NULL, FLAW_NO_GIL);
}
