// Allocates a buffer for every item. -DMENDED allocates it once.
// build: gcc -O2 -g -fno-omit-frame-pointer
#include <stdlib.h>

#ifndef SCALE
#define SCALE 1
#endif
#ifndef SIZE
#define SIZE 64
#endif
#ifdef THROUGH_POINTER
static void *(*volatile allocate)(size_t) = malloc;
#define malloc allocate
#endif

__attribute__((noipa)) static void use(unsigned *buffer, unsigned seed)
{
    for (int i = 0; i < 6; i++)
        buffer[i] = seed = seed * 33 + 1;
}

__attribute__((noipa)) static void hot(unsigned count)
{
#ifdef MENDED
    unsigned *buffer = malloc(SIZE);
    for (unsigned i = 0; i < count; i++)
        use(buffer, i);
    free(buffer);
#else
    for (unsigned i = 0; i < count; i++) {
        unsigned *buffer = malloc(SIZE); // fault
        use(buffer, i);
        free(buffer);
    }
#endif
}

int main(void)
{
    hot(200000 * SCALE);
    return 0;
}
