/* Built-in functions for the calls that Python makes most, since ctypes takes ten times as long.
 * They need no header of Python's, as they keep to the stable ABI. */
#include "cpython/cpython.h"
#include "protocol/fields.h"

enum { METH_FASTCALL = 0x80, MOST_ARGUMENTS = 6 };

enum result { RESULT_NONE, RESULT_BOOL, RESULT_WORD, RESULT_KINDS };

struct method {
    const char *name;
    void *(*function)(void *bound, void *const *arguments, ssize_t count);
    int flags;
    const char *doc;
};

extern char _Py_NoneStruct[];
extern void *PyCMethod_New(struct method *method, void *bound, void *module, void *type);
extern unsigned long long PyLong_AsUnsignedLongLongMask(void *number);
extern void *PyLong_FromUnsignedLongLong(unsigned long long value);
extern void *PyBool_FromLong(long value);
extern void *PyErr_Occurred(void);
extern void Py_IncRef(void *object);
extern void Py_DecRef(void *object);
extern void *PyTuple_GetItem(void *tuple, ssize_t index);
extern void *PyDict_GetItem(void *dict, void *key);
extern int PyDict_SetItem(void *dict, void *key, void *value);

static void *none(void) {
    Py_IncRef(_Py_NoneStruct);
    return _Py_NoneStruct;
}

/* Integers are passed in registers, so a function ignores those that it does not take. */
static void *call(void *bound, void *const *arguments, ssize_t count) {
    word target = PyLong_AsUnsignedLongLongMask(bound), values[MOST_ARGUMENTS] = {0};
    for (ssize_t i = 0; i < count && i < MOST_ARGUMENTS; i++)
        if ((values[i] = PyLong_AsUnsignedLongLongMask(arguments[i])) == (word)-1 &&
            PyErr_Occurred())
            return NULL;
    word (*function)(word, word, word, word, word, word) = (void *)(target / RESULT_KINDS);
    word result = function(values[0], values[1], values[2], values[3], values[4], values[5]);
    if (target % RESULT_KINDS == RESULT_BOOL)
        return PyBool_FromLong(result & 0xff);
    if (target % RESULT_KINDS == RESULT_WORD)
        return PyLong_FromUnsignedLongLong(result);
    return none();
}

EXPORT void *kit_as_built_in(word function, word result) {
    static struct method method = {"scheduler", call, METH_FASTCALL, NULL};
    return PyCMethod_New(&method, PyLong_FromUnsignedLongLong(function * RESULT_KINDS + result),
                         NULL, NULL);
}

EXPORT bool kit_begin_access(word site) {
    enter_from_python(site);
    return begin_access();
}

/* Like atomics, touches of an object publish what came before them. A use of one byte conflicts
 * with a use of that byte and with one of the whole object. */
static void order_by_object(word address, word size, bool writes) {
    static struct map objects;
    struct {
        struct vector_clock *of_whole, *of_any;
    } *written = map_entry(&objects, address / OBJECT_BYTES, sizeof *written);
    if (size == 1)
        observe_in_order(address, size, writes);
    else
        touch_memory(address, size, writes);
    acquire(size == 1 ? written->of_whole : written->of_any);
    if (writes && size > 1)
        release(&written->of_whole);
    if (writes)
        release(&written->of_any);
}

static void use_object(word site, word address, word size, bool writes, bool changes,
                       bool is_touch) {
    self->site = PYTHON_SITE | site;
    check_races(address, size, writes | ACCESS_QUIET, 0);
    if (is_touch)
        order_by_object(address, size, writes);
    if (writes && changes)
        note_change(address, size);
    else
        watch_memory(address, size);
}

/* use(site, holder, offset, size, flags), bound to sharing.py's (pinned, owners, CLASSES) */
static void *use(void *tables, void *const *arguments, ssize_t count) {
    (void)count;
    word site = PyLong_AsUnsignedLongLongMask(arguments[0]), holder = (word)arguments[1];
    word offset = PyLong_AsUnsignedLongLongMask(arguments[2]);
    word size = PyLong_AsUnsignedLongLongMask(arguments[3]);
    word flags = PyLong_AsUnsignedLongLongMask(arguments[4]);
    bool is_touch = flags & BEGINS_ACCESS ? kit_begin_access(site) : flags & IS_TOUCH;
    void *id = PyLong_FromUnsignedLongLong(holder);
    void *pinned = PyTuple_GetItem(tables, 0);
    if (!id || (pinned != _Py_NoneStruct && PyDict_SetItem(pinned, id, arguments[1]) < 0))
        return NULL;
    void *owner = PyDict_GetItem(PyTuple_GetItem(tables, 1), id);
    Py_DecRef(id);
    if (flags & ALSO_IN_CLASSES)
        use_object(site, OBJECT_SPACE + (word)PyTuple_GetItem(tables, 2) * OBJECT_BYTES + offset, 1,
                   false, false, is_touch);
    if (owner)
        holder = PyLong_AsUnsignedLongLongMask(owner);
    use_object(site, OBJECT_SPACE + holder * OBJECT_BYTES + offset, size, flags & WRITES,
               flags & CHANGES, is_touch);
    return none();
}

EXPORT void *kit_make_use(word tables) {
    static struct method method = {"use", use, METH_FASTCALL, NULL};
    return PyCMethod_New(&method, (void *)tables, NULL, NULL);
}
