// Checks that the vdso's clocks agree with the system calls.
// build: gcc -O2
#include "check.h"

#include <time.h>

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(void)
{
    for (int i = 0; i < 1000; i++) {
        struct timespec before, between, after;
        CHECK(clock_gettime(CLOCK_MONOTONIC, &before) == 0);
        CHECK(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &between) == 0);
        CHECK(clock_gettime(CLOCK_MONOTONIC, &after) == 0);
        CHECK(nanoseconds(before) <= nanoseconds(between) && nanoseconds(between) <= nanoseconds(after));
    }
    return passed();
}
