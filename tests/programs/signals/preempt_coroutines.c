// Checks that a handler can switch stacks and return much later, as user-level schedulers do.
// build: gcc -O2
#include "check.h"

static ucontext_t contexts[2];
static volatile int running, switches;
static volatile long progress[2];

static void preempt(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    int from = running;
    if (++switches < 100)
        alarm_in(50);
    running = !from;
    CHECK(swapcontext(&contexts[from], &contexts[!from]) == 0);
}

static void second(void)
{
    mask_signal(SIG_UNBLOCK, SIGALRM);
    for (;;)
        progress[1]++;
}

int main(void)
{
    CHECK(getcontext(&contexts[1]) == 0);
    contexts[1].uc_stack = (stack_t){.ss_sp = map_pages(32, PROT_RW), .ss_size = 32 * PAGE};
    sigaddset(&contexts[1].uc_sigmask, SIGALRM);
    makecontext(&contexts[1], second, 0);
    on_signal(SIGALRM, preempt, 0);
    alarm_in(50);
    long mine = 0;
    for (; switches < 100; mine++)
        progress[0]++;
    CHECK(progress[0] == mine && running == 0);
    return passed();
}
