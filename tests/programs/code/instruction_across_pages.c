// Checks an instruction whose second half lies on a page that changes, or that cannot be executed.
// build: gcc -O2
#include "generated_code.h"

static char *boundary;
static volatile int faults;

static void allow(int number, siginfo_t *info, void *context)
{
    (void)number;
    CHECK(info->si_addr == boundary && SAVED(context, RIP) == (greg_t)boundary - 2);
    CHECK(mprotect(boundary, PAGE, PROT_RX) == 0);
    faults++;
}

int main(void)
{
    boundary = map_pages(2, PROT_RW) + PAGE;
    boundary[-3] = (char)0x90;
    write_stub(boundary - 2, 0);
    CHECK(mprotect(boundary - PAGE, PAGE, PROT_RX) == 0);
    on_signal(SIGSEGV, allow, 0);
    for (int i = 1; i < 5; i++) {
        CHECK(mprotect(boundary, PAGE, PROT_RW) == 0);
        boundary[0] = (char)i;
        CHECK(returns(boundary - 3, i << 8) && faults == i);
    }
    return passed();
}
