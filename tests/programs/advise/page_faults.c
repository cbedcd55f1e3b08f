// Maps a fresh buffer for every round. -DMENDED keeps one.
// build: gcc -O2 -g
#include <stddef.h>
#include <sys/mman.h>

#ifndef ROUNDS
#define ROUNDS 200
#endif

enum {
    SIZE = 1 << 20,
    PAGE = 4096
};

__attribute__((noipa)) static void hot(char *buffer)
{
    for (int i = 0; i < SIZE; i += PAGE)
        buffer[i] = 1; // fault
}

int main(void)
{
    char *buffer = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        if (!buffer)
            buffer = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        hot(buffer);
#ifndef MENDED
        munmap(buffer, SIZE);
        buffer = NULL;
#endif
    }
    return 0;
}
