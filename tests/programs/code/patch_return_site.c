// Checks that a function returns into the new code when it rewrites its caller.
// build: gcc -O2
#include "generated_code.h"

static char *page;
static int value;

static void rewrite_caller(void)
{
    CHECK(mprotect(page, PAGE, PROT_RW) == 0);
    write_stub(page + 4, ++value);
    CHECK(mprotect(page, PAGE, PROT_RX) == 0);
}

int main(void)
{
    static const uint8_t head[] = {0x50, 0xff, 0xd7, 0x58}; /* push %rax; call *%rdi; pop %rax */
    page = memcpy(map_pages(1, PROT_RW), head, sizeof head);
    rewrite_caller();
    for (int i = 2; i < 50; i++)
        CHECK(((int (*)(void (*)(void)))page)(rewrite_caller) == i);
    return passed();
}
