/* Puts the folders together, and forks a process for each execution, or one that rewinds itself for
 * many. The server never changes between forks, so the same plan meets the same addresses every
 * time. */
#include "atomics/atomics.h"
#include "cpython/cpython.h"
#include "descriptors/descriptors.h"
#include "fingerprint.h"

#include <signal.h>
#include <sys/wait.h>

static void end_move(void) {
    end_python_move();
    if (holds_elided_lock()) {
        refuse_reductions();
        end_execution(ENDING_REDUNDANT, 0);
    }
    if (matches_states() && current_move)
        end_move_with_gil();
    journal_histories();
}

static void *before_parking(void) {
    set_references_aside();
    return drop_real_gil();
}

static void after_parking(void *state) {
    retake_real_gil(state);
    take_references_back();
}

EXPORT void kit_attach(struct exchange *shared, word main_name) {
    upcalls = (struct upcalls){
        .block_bounds = block_bounds,
        .end_if_searched = end_if_searched,
        .begin_call = begin_call,
        .interrupt = interrupt,
        .expect_end_of_child = expect_end_of_child,
        .note_end_of_child = note_end_of_child,
        .prepare_for_child = prepare_for_child,
        .hand_over_to_proxy = hand_over_to_proxy,
        .end_children = end_children,
        .adopt_child = adopt_child,
        .ask_if_proxy_stops = ask_if_proxy_stops,
        .check_loose_ends = check_loose_ends,
        .trip = trip,
        .has_python_handlers_for = has_python_handlers_for,
        .run_python_handlers = run_python_handlers,
        .end_move = end_move,
        .drop_real_gil = before_parking,
        .retake_real_gil = after_parking,
        .follow_real_gil = follow_real_gil,
        .check_api_access = check_api_access,
        .note_python_memory = note_python_memory,
        .let_go_of_gil = let_go_of_gil,
        .python_point = python_point,
    };
    exchange = shared;
    plan = &shared->plan;
    report = &shared->report;
    guard(shared, sizeof *shared);
    reserve_store();
    reserve_heap();
    reserve_stacks();
    reserve_comparisons();
    reserve_lengths();
    adopt_main_thread(main_name);
    gate_at(KEY_GIL)->is_plain_lock = true;
    install_signal_handlers();
    install_fork_handlers();
    capture_output();
}

static void begin_execution(void) {
    stay_on_this_core();
    report->process = getpid();
    report->thread_count = 1;
    report->thread_names[0] = self->name;
    report->library_base = library.base;
    executing = true;
    start_picking();
    open_move();
}

/* A child stops itself when it needs the old contents of some pages. */
static int await_child(pid_t child) {
    int status = -1;
    while (child > 0) {
        if (waitpid(child, &status, WUNTRACED) < 0) {
            if (errno != EINTR)
                return -1;
        } else if (WIFSTOPPED(status)) {
            copy_new_pages();
            kill(child, SIGCONT);
        } else {
            break;
        }
    }
    return status;
}

/* Returns true in a child, which is to run the program, and false if the server is to load more. */
EXPORT bool kit_serve(int requests, int replies) {
    static bool has_served;
    if (!has_served) {
        prepare_rewinding(reserve_shared);
        take_over_python_arenas();
    }
    has_served = true;
    keep_memory_in_user_space();
    owe_reply();
    int status = 0; /* the first reply says that the server is ready */
    char request = REQUEST_FORK;
    while (true) {
        if (request == REQUEST_REWIND && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FOR_FORK)
            request = REQUEST_FORK;
        else if ((is_reply_owed() && write(replies, &status, sizeof status) < 0) ||
                 read(requests, &request, 1) != 1)
            _exit(0);
        if (request == REQUEST_LOAD)
            return false;
        owe_reply();
        pid_t child = fork();
        if (child == 0)
            break;
        status = await_child(child);
        /* Killed between executions, it may have taken a request that nobody would answer. */
        if (!is_reply_owed() && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
            _exit(0);
    }
    if (request == REQUEST_REWIND) {
        start_rewinding(requests, replies);
    } else {
        close(requests);
        close(replies);
    }
    begin_execution();
    return true;
}
