// Checks that an unwinder walks through a signal frame and finds only the program's own addresses.
// build: gcc -O2 -fno-optimize-sibling-calls
#include "check.h"

#include <dlfcn.h>
#include <execinfo.h>

static void *volatile caller;

static void walk(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    void *frames[32];
    int count = backtrace(frames, 32), found = 0;
    for (int i = 0; i < count; i++) {
        Dl_info object;
        CHECK(dladdr(frames[i], &object));
        found += frames[i] == caller || frames[i] == (void *)SAVED(context, RIP);
    }
    printf("%d frames\n", count);
    CHECK(found == 2);
}

__attribute__((noinline)) static void signal_self(void)
{
    caller = __builtin_return_address(0);
    raise(SIGUSR1);
}

int main(void)
{
    on_signal(SIGUSR1, walk, 0);
    signal_self();
    return passed();
}
