// Checks that a storm of signals reaches a loop with no system call in it, and changes no count.
// build: gcc -O2
// instructions: spin=20000200
#include "check.h"

static volatile int signals;

static void again(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    if (++signals < 500)
        alarm_in(10);
}

int main(void)
{
    on_signal(SIGALRM, again, 0);
    alarm_in(10);
    for (int i = 0; i < 200; i++)
        spin(50000);
    while (signals < 500)
        continue;
    return passed();
}
