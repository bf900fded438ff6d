#include <Python.h>
void add(PyObject *list) {
    PyList_Append(list, Py_None);
}
