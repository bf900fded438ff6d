static void capsule_destructor(PyObject *capsule) { (void)capsule; }
