// A library for LD_PRELOAD that says which program it was loaded into.
// build: gcc -O2 -shared -fPIC
#include "check.h"

__attribute__((constructor)) static void announce(void)
{
    spin(100);
    dprintf(STDOUT_FILENO, "preloaded into %s\n", program_invocation_short_name);
}
