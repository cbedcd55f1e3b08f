// Does an amount of work that depends on its addresses, AT_RANDOM and its environment.
// build: gcc -O2
#include "check.h"

#include <sys/auxv.h>

int main(int argc, char **argv)
{
    const uint8_t *random_bytes = (void *)getauxval(AT_RANDOM);
    uintptr_t mixed =
        (uintptr_t)&mixed + (uintptr_t)main + (uintptr_t)sbrk(0) + (uintptr_t)map_pages(1, PROT_RW);
    spin(1 + (mixed + (uintptr_t)argv[argc - 1]) % 1009 + random_bytes[3]);
    for (char **variable = environ; *variable; variable++)
        spin(1 + strlen(*variable));
    return passed();
}
