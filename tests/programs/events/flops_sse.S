// Floating-point operations of SSE and the x87, by element. Each line's comment is its cost.
// build: gcc -g -nostdlib
#include "asm.inc"

function _start
    movaps ones(%rip), %xmm0    // loads 1
    movaps %xmm0, %xmm1
    addss %xmm1, %xmm0          // flops 1
    subsd %xmm1, %xmm0          // flops 1
    mulps %xmm1, %xmm0          // flops 4
    divpd %xmm1, %xmm0          // flops 2
    sqrtps %xmm1, %xmm0         // flops 4
    sqrtsd %xmm1, %xmm0         // flops 1
    minps %xmm1, %xmm0          // flops 4
    maxsd %xmm1, %xmm0          // flops 1
    addps ones(%rip), %xmm0     // loads 1, flops 4
    mulsd ones(%rip), %xmm0     // loads 1, flops 1
    addsubps %xmm1, %xmm0       // flops 4
    haddpd %xmm1, %xmm0         // flops 2

    andps %xmm1, %xmm0
    xorpd %xmm1, %xmm0
    shufps $0, %xmm1, %xmm0
    ucomisd %xmm1, %xmm0
    cmpltps %xmm1, %xmm0
    cvtsi2sd %rax, %xmm0
    cvtps2pd %xmm1, %xmm0
    paddd %xmm1, %xmm0
    pmullw %xmm1, %xmm0
    pmaxsw %xmm1, %xmm0

    fld1
    flds ones(%rip)             // loads 1
    fadd %st(1), %st            // flops 1
    fmuls ones(%rip)            // loads 1, flops 1
    fsqrt                       // flops 1
    fxch
    fsubr %st(1), %st           // flops 1
    fdivrp                      // flops 1
    fstp %st

    mov $50, %ecx
1:  addpd %xmm1, %xmm0          // flops 100
    loop 1b                     // branches 50, conditional-branches 50, taken-branches 49
    exit 0
end _start

    .section .rodata
    .balign 16
ones: .float 1, 1, 1, 1
