// Checks that the break starts above the program, stops at a mapping, and refuses nonsense.
// build: gcc -O2 -no-pie
#include "check.h"

extern char end[];

static char *set_break(char *address)
{
    return (char *)syscall(SYS_brk, address);
}

int main(void)
{
    char *start = set_break(NULL), *wall = (char *)((uintptr_t)start & -PAGE) + 64 * PAGE;
    CHECK(start >= end && start < (char *)0xffffffff);
    CHECK(set_break(start + 13) == start + 13 && set_break((char *)1) == start + 13);
    CHECK(set_break((char *)-PAGE) == start + 13);
    CHECK(mmap(wall, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == wall);
    CHECK(set_break(wall + 2 * PAGE) == start + 13 && set_break(wall - 2 * PAGE) == wall - 2 * PAGE);
    wall[-2 * PAGE - 1] = 1;
    CHECK(set_break(start) == start);
    return passed();
}
