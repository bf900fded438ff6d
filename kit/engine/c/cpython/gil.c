/* The GIL as a lock. The folders beneath come here through `upcalls`. */
#include "cpython/cpython.h"

extern int PyGILState_Check(void);
extern int PyGILState_Ensure(void);
extern void PyGILState_Release(int state);
extern void *PyEval_SaveThread(void);
extern void PyEval_RestoreThread(void *state);

void *drop_real_gil(void) {
    return PyGILState_Check() ? PyEval_SaveThread() : NULL;
}

void retake_real_gil(void *state) {
    if (state)
        PyEval_RestoreThread(state);
    allow_api(state);
}

static bool is_modelled(void) {
    return plan->features & FEATURE_GIL;
}

static void take_gil(void) {
    need_feature(FEATURE_GIL);
    take_lock(KEY_GIL, NO_DEADLINE);
    self->holds_gil = true;
}

void let_go_of_gil(void) {
    if (self->holds_gil && !self->keeps_gil) {
        self->holds_gil = false;
        drop_lock(KEY_GIL);
    }
}

void follow_real_gil(void) {
    bool has_real_gil = PyGILState_Check();
    if (has_real_gil && follows_api())
        follow_calls(true);
    allow_api(has_real_gil);
    if (!has_real_gil)
        let_go_of_gil();
    else if (!self->holds_gil)
        take_gil();
}

void keep_gil_for_good(void) {
    take_gil();
    self->keeps_gil = true;
}

void python_point(bool is_needed) {
    struct want free_gil = {0};
    if (is_modelled() && !self->keeps_gil)
        free_gil = (struct want){gate_at(KEY_GIL), GATE_OPEN, .kind = WAIT_LOCK, .target = KEY_GIL};
    optional_wait(is_needed, free_gil);
}

/* On the way back into Python, from C or from a wait. */
void pass_gil(void) {
    python_point(is_modelled());
}

void enter_from_python(word site) {
    if (!self)
        give_up("ran on a thread that the scheduler did not start");
    finish_write();
    python_work++;
    self->site = PYTHON_SITE | site;
    if (follows_api())
        follow_calls(false);
    if (!self->in_python) {
        allow_api(true);
        self->in_python = true;
        let_go_of_gil();
        pass_gil();
    }
}

#define GIL_CALL(call)                                                                             \
    ENTER();                                                                                       \
    call;                                                                                          \
    follow_real_gil()

EXPORT int __wrap_PyGILState_Ensure(void) {
    GIL_CALL(int state = PyGILState_Ensure());
    return state;
}

EXPORT void __wrap_PyGILState_Release(int state) {
    GIL_CALL(PyGILState_Release(state));
}

EXPORT void *__wrap_PyEval_SaveThread(void) {
    GIL_CALL(void *state = PyEval_SaveThread());
    return state;
}

EXPORT void __wrap_PyEval_RestoreThread(void *state) {
    GIL_CALL(PyEval_RestoreThread(state));
}
