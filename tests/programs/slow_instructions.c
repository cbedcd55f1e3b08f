// Spends most of its time in few instructions: a chain of divisions beside a long loop of additions.
// build: gcc -O2 -g
#include "check.h"

void divide(long rounds);
void add(long rounds);
ASM_FUNCTION(divide, "mov $1, %eax; cvtsi2sd %eax, %xmm0; movapd %xmm0, %xmm1\n"
                     "1: divsd %xmm1, %xmm0; dec %rdi; jnz 1b; ret");
ASM_FUNCTION(add, "1: .rept 20; add $1, %rax; add $1, %rcx; add $1, %rdx; .endr; dec %rdi; jnz 1b; ret");

int main(void)
{
    divide(40000000);
    usleep(100000);
    add(2500000);
    return passed();
}
