// Checks that a process stops and continues, and that its sleeping system call carries on afterwards.
// build: gcc -O2
#include "check.h"

int main(void)
{
    int channel[2], status;
    char byte;
    CHECK(pipe(channel) == 0);
    pid_t child = fork();
    if (child == 0)
        _exit(read(channel[0], &byte, 1) == 1 ? 9 : 1);
    CHECK(setpgid(child, child) == 0); /* an orphaned group would ignore SIGTSTP */

    static const int stops[] = {SIGTSTP, SIGSTOP, SIGTTIN};
    for (int i = 0; i < 3; i++) {
        CHECK(kill(child, stops[i]) == 0 && waitpid(child, &status, WUNTRACED) == child);
        CHECK(WIFSTOPPED(status) && WSTOPSIG(status) == stops[i]);
        CHECK(kill(child, SIGCONT) == 0 && waitpid(child, &status, WCONTINUED) == child &&
              WIFCONTINUED(status));
    }
    CHECK(write(channel[1], "x", 1) == 1 && wait_for(child) == 9);
    return passed();
}
