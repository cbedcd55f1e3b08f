// Checks that a signal which races with a blocking read is never held back, with and without SA_RESTART.
// build: gcc -O2
#include "check.h"

static int channel[2];

/* If it is delayed until the read has blocked, the read never ends. */
static void feed(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    CHECK(write(channel[1], "x", 1) == 1);
}

static void race(int flags)
{
    on_signal(SIGALRM, feed, flags);
    int interrupted = 0;
    for (int i = 0; i < 300 || (!flags && !interrupted); i++) {
        char byte;
        alarm_in(1 + i % 30);
        spin(1 + i % 50 * 400);
        ssize_t got = read(channel[0], &byte, 1);
        if (got < 0) {
            CHECK(errno == EINTR && flags != SA_RESTART);
            interrupted++;
            got = read(channel[0], &byte, 1);
        }
        CHECK(got == 1);
    }
}

int main(void)
{
    CHECK(pipe(channel) == 0);
    race(SA_RESTART);
    race(0);
    return passed();
}
