#include "show.h"

#include <sys/wait.h>
#include <unistd.h>

static pid_t child_that_exits_with(int status) {
    pid_t parent = getpid(), child = fork();
    if (!child)
        _exit(getppid() == parent && getpid() != parent ? status : 99);
    return child;
}

int main(void) {
    int status = -1;
    SHOW(wait(&status));
    SHOW(waitpid(-1, &status, WNOHANG));
    pid_t first = child_that_exits_with(3), second = child_that_exits_with(260);
    SHOW(waitpid(first, &status, WEXITED));
    SHOW(waitpid(getpid(), &status, 0));
    SHOW(status);
    SHOW(waitpid(second, &status, WUNTRACED | WCONTINUED) == second);
    SHOW(status);
    SHOW(waitpid(second, &status, 0));

    siginfo_t ending;
    SHOW(waitid(P_PID, first, &ending, WEXITED | WNOWAIT));
    SHOW(ending.si_pid == first && ending.si_code == CLD_EXITED);
    SHOW(ending.si_status);
    SHOW(wait4(0, &status, WNOHANG, NULL) == first);
    SHOW(status);
    SHOW(waitid(P_ALL, 0, &ending, WEXITED));
}
