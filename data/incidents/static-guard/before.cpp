static PyObject *import_core(PyObject *numpy) {
    return PyObject_GetAttrString(numpy, "core");
}
