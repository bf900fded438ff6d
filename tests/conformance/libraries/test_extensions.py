"""A call into an extension module is inconclusive, until the user vouches for it."""

import subprocess
import sysconfig
import threading

import pytest

import kit

# Its class names no module, so Python takes it for a built-in.
SOURCE = """
#include <Python.h>
static long count;
static PyObject *get(PyObject *self, PyObject *unused) { return PyLong_FromLong(count); }
static PyObject *peek(PyObject *self, void *unused) { return PyLong_FromLong(count); }
static PyObject *put(PyObject *self, PyObject *n) { count = PyLong_AsLong(n); Py_RETURN_NONE; }
static PyMethodDef methods[] = {{"get", get, METH_NOARGS}, {"put", put, METH_O}, {0}};
static PyGetSetDef fields[] = {{"count", peek}, {0}};
static PyTypeObject Dial = {PyVarObject_HEAD_INIT(0, 0) "Dial", sizeof(PyObject),
    .tp_methods = methods, .tp_getset = fields, .tp_new = PyType_GenericNew};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "gauge", 0, -1, methods};
PyMODINIT_FUNC PyInit_gauge(void) {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddType(module, &Dial);
    return module;
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension") / "site-packages"
    folder.mkdir()
    flags = ["-shared", "-fPIC", f"-I{sysconfig.get_path('include')}", "-o", folder / "gauge.so"]
    subprocess.run(["cc", "-xc", "-", *flags], input=SOURCE.encode(), check=True)
    return folder


@pytest.fixture(autouse=True)
def gauge_is_installed(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)


def counting(read, is_locked):
    def scenario():
        import gauge

        shared = threading.Lock()

        def add():
            with shared if is_locked else threading.Lock():
                gauge.put(read(gauge) + 1)

        other = threading.Thread(target=add)
        other.start()
        add()
        other.join()
        assert gauge.get() == 2

    return scenario


@pytest.mark.parametrize("read", [lambda m: m.get(), lambda m: m.Dial().count])
def test_calls_that_are_vouched_for_conflict(read):
    bug = kit.explore(counting(read, False), atomic=["gauge"])
    assert bug.verdict == "assertion"
    assert kit.replay(counting(read, False), None, bug.schedule, atomic="gauge").trace == bug.trace
    assert 'atomic=["gauge"]' in repr(bug)
    fix = kit.explore(counting(read, True), atomic=["gauge"])
    assert fix.verdict == "passed"
    assert fix.assumptions[-1].startswith("You vouched for gauge")


@pytest.mark.parametrize("call", ["get()", "Dial()"])
def test_an_unknown_call_names_the_next_step(outcome_of, call):
    summary = outcome_of(f"import gauge\ngauge.{call}").summary
    assert summary.startswith("Inconclusive")
    assert "--atomic gauge" in summary


def test_the_source_beside_a_compiled_module_is_searched(folder, write, outcome_of, tmp_path):
    write("site-packages/gauge.py", "def get(): return 7")
    (tmp_path / "site-packages/gauge.so").write_bytes((folder / "gauge.so").read_bytes())
    assert outcome_of("import gauge\nassert gauge.get() == 7").verdict == "passed"
    # Of another length, or Python would trust a .pyc that was made in the same second.
    write("site-packages/gauge.py", "import its_own_compiler")
    assert "--atomic gauge" in outcome_of("import gauge\ngauge.get()").summary


@pytest.mark.parametrize("atomic", [["a b"], [threading], 3, [""]])
def test_only_names_of_modules_are_taken(atomic):
    with pytest.raises(kit.KitError, match="names of modules"):
        kit.explore(lambda: None, atomic=atomic)
