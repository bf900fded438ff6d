/* Python's API. Each function lacks the GIL unless `fixed`. */
#include <Python.h>
#include <pthread.h>
#include <stdbool.h>

#define WITH_GIL_IF(fixed, statement)                                                              \
    PyGILState_STATE state = fixed ? PyGILState_Ensure() : PyGILState_UNLOCKED;                    \
    statement;                                                                                     \
    if (fixed)                                                                                     \
    PyGILState_Release(state)

void function(PyObject *items, bool fixed) {
    WITH_GIL_IF(fixed, PyList_Append(items, Py_None));
}

void reference(PyObject *items, bool fixed) {
    WITH_GIL_IF(fixed, Py_INCREF(items));
}

void item_macro(PyObject *items, bool fixed) {
    WITH_GIL_IF(fixed, PyObject *volatile first = PyList_GET_ITEM(items, 0));
}

void allowing_threads(PyObject *items, bool fixed) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *data = PyBytes_FromString("abc");
    Py_BEGIN_ALLOW_THREADS;
    assert(Py_IsInitialized() && PyBytes_AS_STRING(data)[PyBytes_GET_SIZE(data) - 1] == 'c');
    PyMem_RawFree(PyMem_RawMalloc(8));
    if (!fixed)
        PyList_Size(items);
    Py_END_ALLOW_THREADS;
    Py_DECREF(data);
    PyGILState_Release(state);
}

static bool is_careful;

static void *clear(void *items) {
    WITH_GIL_IF(is_careful, PyList_SetSlice(items, 0, 1, NULL));
    return NULL;
}

void own_thread(PyObject *items, bool fixed) {
    pthread_t thread;
    is_careful = fixed;
    pthread_create(&thread, NULL, clear, items);
    WITH_GIL_IF(true, PyList_Size(items));
    pthread_join(thread, NULL);
}
