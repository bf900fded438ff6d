/* Built-in functions for the calls that Python makes most, as ctypes takes ten times as long. */
#include "cpython/python_api.h"

enum { MOST_ARGUMENTS = 6 };

enum result { RESULT_NONE, RESULT_BOOL, RESULT_WORD, RESULT_OBJECT, RESULT_KINDS };

/* Integers are passed in registers, so a function ignores those that it does not take. */
static void *call(void *bound, void *const *arguments, ssize_t count) {
    word target = PyLong_AsUnsignedLongLongMask(bound), values[MOST_ARGUMENTS] = {0};
    for (ssize_t i = 0; i < count && i < MOST_ARGUMENTS; i++)
        if ((values[i] = PyLong_AsUnsignedLongLongMask(arguments[i])) == (word)-1 &&
            PyErr_Occurred())
            return NULL;
    word (*function)(word, word, word, word, word, word) = (void *)(target / RESULT_KINDS);
    word result = function(values[0], values[1], values[2], values[3], values[4], values[5]);
    if (self && self->is_cut_short && PyErr_Occurred()) /* raised by a signal's handler */
        return NULL;
    switch (target % RESULT_KINDS) {
    case RESULT_BOOL:
        return PyBool_FromLong(result & 0xff);
    case RESULT_WORD:
        return PyLong_FromUnsignedLongLong(result);
    case RESULT_OBJECT:
        return (void *)result;
    default:
        return none();
    }
}

EXPORT void *kit_as_built_in(word function, word result) {
    static struct method method = {"scheduler", call, METH_FASTCALL, NULL};
    return PyCMethod_New(&method, PyLong_FromUnsignedLongLong(function * RESULT_KINDS + result),
                         NULL, NULL);
}

/* member_of(kind, name). It is outside the stable ABI, but has CPython's own cache behind it. */
static void *member_of(void *unbound, void *const *arguments, ssize_t count) {
    extern void *_PyType_Lookup(void *type, void *name);
    (void)unbound, (void)count;
    void *member = _PyType_Lookup(arguments[0], arguments[1]);
    Py_IncRef(member);
    return member ? member : none();
}

EXPORT void *kit_make_member_of(void) {
    static struct method method = {"member_of", member_of, METH_FASTCALL, NULL};
    return PyCMethod_New(&method, NULL, NULL, NULL);
}
