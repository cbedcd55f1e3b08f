// Allocates a buffer for every item. -DMENDED allocates it once.
// build: gcc -O2 -g -fno-omit-frame-pointer
#include <stdlib.h>

__attribute__((noipa)) static void use(unsigned *buffer, unsigned seed)
{
    for (int i = 0; i < 6; i++)
        buffer[i] = seed = seed * 33 + 1;
}

__attribute__((noipa)) static void hot(unsigned count)
{
#ifdef MENDED
    unsigned *buffer = malloc(64);
    for (unsigned i = 0; i < count; i++)
        use(buffer, i);
    free(buffer);
#else
    for (unsigned i = 0; i < count; i++) {
        unsigned *buffer = malloc(64); // fault
        use(buffer, i);
        free(buffer);
    }
#endif
}

int main(void)
{
    hot(200000);
    return 0;
}
