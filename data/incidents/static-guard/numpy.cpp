// How an extension module finds NumPy. Python calls is_array with the GIL held.
#include <Python.h>
#include <assert.h>

// Gives the GIL up until the end of the block.
struct gil_scoped_release {
    PyThreadState *state;
    gil_scoped_release() : state(PyEval_SaveThread()) {}
    ~gil_scoped_release() {
        PyEval_RestoreThread(state);
    }
};

// Takes the GIL until the end of the block.
struct gil_scoped_acquire {
    PyGILState_STATE state;
    gil_scoped_acquire() : state(PyGILState_Ensure()) {}
    ~gil_scoped_acquire() {
        PyGILState_Release(state);
    }
};

struct npy_api {
    PyTypeObject *PyArray_Type_;
};

static int lookups; // for the scenarios to check

static PyObject *import_core(PyObject *numpy) {
    PyObject *major = PyObject_CallMethod(numpy, "major_version", nullptr);
    const char *name = PyLong_AsLong(major) >= 2 ? "_core" : "core";
    return PyObject_GetAttrString(numpy, name);
}

static npy_api lookup(PyObject *numpy) {
    assert(PyGILState_Check());
    lookups++;
    PyObject *core = import_core(numpy);
    return {(PyTypeObject *)PyObject_GetAttrString(core, "ndarray")};
}

static npy_api &get(PyObject *numpy) {
    static npy_api api = lookup(numpy);
    return api;
}

extern "C" bool is_array(PyObject *numpy, PyObject *object) {
    npy_api &found = get(numpy);
    assert(PyGILState_Check());
    return Py_TYPE(object) == found.PyArray_Type_;
}

extern "C" int lookup_count() {
    return lookups;
}
