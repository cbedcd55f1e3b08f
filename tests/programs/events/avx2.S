// AVX2 and FMA: flops by element, and accesses by active lane. Each line's comment is its cost.
// build: gcc -g -nostdlib
// cpu: avx2 fma
#include "asm.inc"

function _start
    lea data(%rip), %rbx
    vmovups (%rbx), %ymm0                       // loads 1
    vbroadcastss (%rbx), %ymm1                  // loads 1
    vaddps %ymm0, %ymm1, %ymm2                  // flops 8
    vmulpd (%rbx), %ymm1, %ymm2                 // loads 1, flops 4
    vsubps %xmm0, %xmm1, %xmm2                  // flops 4
    vmaxsd %xmm0, %xmm1, %xmm2                  // flops 1
    vsqrtpd %ymm0, %ymm2                        // flops 4
    vfmadd231ps %ymm0, %ymm1, %ymm2             // flops 16
    vfnmsub132pd %xmm0, %xmm1, %xmm2            // flops 4
    vfmadd213sd (%rbx), %xmm1, %xmm2            // loads 1, flops 2
    vfmaddsub231pd %ymm0, %ymm1, %ymm2          // flops 8
    vpmulld %ymm0, %ymm1, %ymm2

    vmovdqu mask(%rip), %ymm3                   // loads 1
    vmaskmovps (%rbx), %ymm3, %ymm2             // loads 5
    vmaskmovps %ymm2, %ymm3, (%rbx)             // stores 5
    vpmaskmovd (%rbx), %xmm3, %xmm2             // loads 3
    vpmaskmovq %ymm2, %ymm3, (%rbx)             // stores 2
    vmaskmovpd data(%rip), %ymm3, %ymm2         // loads 2

    vpxor %xmm4, %xmm4, %xmm4
    vmovdqa %ymm3, %ymm5
    vpgatherdd %ymm5, (%rbx,%ymm4,4), %ymm2     // loads 5
    vpgatherdd %ymm5, (%rbx,%ymm4,4), %ymm2
    vmovdqa %ymm3, %ymm5
    vgatherqpd %ymm5, (%rbx,%ymm4,8), %ymm2     // loads 2
    vmovdqa %ymm3, %ymm5
    vgatherqps %xmm5, (%rbx,%ymm4,4), %xmm2     // loads 3
    vmovdqa %ymm3, %ymm5
    vpgatherqd %xmm5, (%rbx,%xmm4,4), %xmm2     // loads 1

    mov $10, %ecx
1:  vpcmpeqd %ymm13, %ymm13, %ymm13
    vgatherdps %ymm13, (%rbx,%ymm4,4), %ymm2    // loads 80
    loop 1b                                     // branches 10, conditional-branches 10, taken-branches 9
    exit 0
end _start

    .data
mask: .long -1, 0, -1, -1, 0x7fffffff, 0x80000000, -1, 1
data: .fill 16, 4, 0x3f800000
