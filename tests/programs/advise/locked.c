// Counts with an atomic addition. -DMENDED counts locally and publishes once.
// build: gcc -O2 -g
#include <stdatomic.h>

static atomic_ulong total;

__attribute__((noipa)) static void hot(void)
{
    unsigned long state = 1;
    unsigned long local = 0;
    for (int i = 0; i < 1000000; i++) {
        state = state * 6364136223846793005 + 1;
#ifdef MENDED
        local += state >> 60;
#else
        total += state >> 60; // fault
#endif
    }
    total += local;
}

int main(void)
{
    hot();
    return 0;
}
