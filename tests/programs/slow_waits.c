// Waits for mispredicted branches or, with an argument, for page faults.
// build: gcc -O2 -g
#include "check.h"

#include <sys/mman.h>

enum {
    PAGES = 4096,
    ROUNDS = 10
};

void guess(long rounds);
void touch(char *memory, long pages);
ASM_FUNCTION(guess, "1: imul $1664525, %eax, %eax; add $1013904223, %eax; js 2f\n"
                    "add %rax, %rcx; dec %rdi; jnz 1b; ret\n"
                    "2: xor %rax, %rcx; dec %rdi; jnz 1b; ret");
ASM_FUNCTION(touch, "1: mov %rsi, %rax; movb $1, (%rdi); lea 4096(%rdi), %rdi; dec %rsi; jnz 1b; ret");

static void fault(void)
{
    size_t size = (size_t)PAGES * 4096;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    touch(memory, PAGES);
    munmap(memory, size);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc == 1)
        guess(50000000);
    for (int round = 0; argc > 1 && round < ROUNDS; round++)
        fault();
    return passed();
}
