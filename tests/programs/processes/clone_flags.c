// Checks clone children that are not threads: with shared memory, with shared descriptors, and with a copied stack.
// build: gcc -O2
// instructions: spin=603
#include "check.h"

#include <sched.h>

static volatile int shared;

static int child(void *argument)
{
    spin(100);
    shared = (int)(long)argument;
    return dup2(1, 30);
}

static int run(int flags, long value)
{
    return wait_for(clone(child, map_pages(16, PROT_RW) + 16 * PAGE, flags | SIGCHLD, (void *)value));
}

int main(void)
{
    CHECK(run(0, 1) == 30 && shared == 0 && close(30) < 0);
    CHECK(run(CLONE_VM, 2) == 30 && shared == 2 && close(30) < 0);
    CHECK(run(CLONE_FILES, 3) == 30 && shared == 2 && close(30) == 0);
    return passed();
}
