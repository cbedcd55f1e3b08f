// Checks that children and grandchildren are counted, and that what ran before a fork is counted once.
// build: gcc -O2
// instructions: spin=8004
#include "check.h"

static void grandchild(void)
{
    spin(1000);
}

static void child(void)
{
    spin(1000);
    CHECK(status_in_child(grandchild) == 0);
    _exit(42);
}

int main(void)
{
    spin(1000);
    CHECK(status_in_child(child) == 42);
    spin(1000);
    CHECK(wait(NULL) < 0 && errno == ECHILD);
    return passed();
}
