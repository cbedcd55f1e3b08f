// Checks that 1,000 child processes are all counted.
// build: gcc -O2
// instructions: spin=21000
#include "check.h"

static void child(void)
{
    spin(10);
}

int main(void)
{
    for (int i = 0; i < 1000; i++)
        CHECK(status_in_child(child) == 0);
    return passed();
}
