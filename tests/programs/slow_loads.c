// Misses the cache in loads that the engine rewrites, so that its own code follows them.
// build: gcc -O2 -g
// cpu: avx2
#include "check.h"

enum {
    LINKS = 1 << 20,
    STEPS = 600000
};

static struct link {
    _Alignas(64) void (*code)(void);
    struct link *next;
} links[LINKS];

void masked(struct link *link, long steps);
void jumping(struct link *link, long steps);
void jumping_on(void);
ASM_FUNCTION(masked, "vpcmpeqd %xmm1, %xmm1, %xmm1\n"
                     "1: vpmaskmovq (%rdi), %xmm1, %xmm0; vpextrq $1, %xmm0, %rdi; dec %rsi; jnz 1b; ret");
ASM_FUNCTION(jumping, "1: jmp *(%rdi); jumping_on: mov 8(%rdi), %rdi; dec %rsi; jnz 1b; ret");

int main(void)
{
    for (size_t i = 0; i < LINKS; i++)
        links[i] = (struct link){jumping_on, &links[(i * 1664525 + 1013904223) % LINKS]};
    masked(links, STEPS);
    jumping(links, STEPS);
    return passed();
}
