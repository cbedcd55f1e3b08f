// AVX-512: only the lanes that a mask leaves active count. Each line's comment is its cost.
// build: gcc -g -nostdlib
// cpu: avx512f avx512vl avx512bw
#include "asm.inc"

function _start
    lea data(%rip), %rbx
    mov $0x1f13, %eax
    kmovw %eax, %k1
    vmovups (%rbx), %zmm0                       // loads 1
    vmovups data(%rip), %zmm17                  // loads 1
    vaddps %zmm0, %zmm17, %zmm2                 // flops 16
    vfmadd231pd %zmm0, %zmm17, %zmm2            // flops 16
    vaddps (%rbx){1to16}, %zmm0, %zmm2          // loads 1, flops 16
    vaddps %zmm0, %zmm17, %zmm2{%k1}            // flops 8
    vmulpd %zmm0, %zmm17, %zmm2{%k1}{z}         // flops 3
    vsubps %xmm0, %xmm17, %xmm2{%k1}            // flops 2
    vfmadd231ps %zmm0, %zmm17, %zmm2{%k1}       // flops 16
    vaddsd %xmm0, %xmm17, %xmm2{%k1}            // flops 1

    vmovups (%rbx), %zmm2{%k1}{z}               // loads 8
    vmovupd %zmm2, (%rbx){%k1}                  // stores 3
    vmovdqu8 (%rbx), %ymm2{%k1}                 // loads 8
    vaddps (%rbx), %zmm0, %zmm2{%k1}            // loads 8, flops 8
    vpcompressd %zmm0, (%rbx){%k1}              // stores 8

    vpxor %xmm4, %xmm4, %xmm4
    kmovw %k1, %k2
    vpgatherdd (%rbx,%zmm4,4), %zmm2{%k2}       // loads 8
    vpgatherdd (%rbx,%zmm4,4), %zmm2{%k2}
    kmovw %k1, %k2
    vpscatterqq %zmm2, (%rbx,%zmm4,8){%k2}      // stores 3
    exit 0
end _start

    .data
data: .fill 16, 4, 0x3f800000
