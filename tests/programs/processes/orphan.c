// Checks that a daemon, which outlives its parent in a session of its own, is counted to its end.
// build: gcc -O2
// instructions: spin=2001
#include "check.h"

int main(void)
{
    int parent_alive[2];
    CHECK(pipe(parent_alive) == 0);
    if (fork() > 0)
        return 0;
    char byte;
    CHECK(setsid() > 0 && close(parent_alive[1]) == 0 && read(parent_alive[0], &byte, 1) == 0);
    usleep(20000);
    spin(1000);
    return passed();
}
