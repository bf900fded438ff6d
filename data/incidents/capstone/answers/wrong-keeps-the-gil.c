void set_result(PyObject *object) {
    markCompleted((IValue){no_device, Py_NewRef(object), extractTensors});
}
