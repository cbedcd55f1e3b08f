// Checks that a blocked or ignored SIGSEGV waits or vanishes when it is sent, but kills when it is a real fault.
// build: gcc -O2
#include "check.h"

static volatile int handled;

static void count(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    CHECK(info->si_code == SI_USER);
    handled++;
}

static void fault(void)
{
    *(volatile char *)map_pages(1, PROT_NONE) = 1;
}

int main(void)
{
    on_signal(SIGSEGV, count, 0);
    mask_signal(SIG_BLOCK, SIGSEGV);
    CHECK(status_in_child(fault) == 128 + SIGSEGV);

    sigset_t pending;
    CHECK(kill(getpid(), SIGSEGV) == 0 && is_blocked(SIGSEGV) && !handled);
    CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGSEGV));
    mask_signal(SIG_UNBLOCK, SIGSEGV);
    CHECK(handled == 1);

    signal(SIGSEGV, SIG_IGN);
    CHECK(raise(SIGSEGV) == 0 && status_in_child(fault) == 128 + SIGSEGV);
    return passed();
}
