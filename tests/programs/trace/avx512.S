// AVX-512. A comment lists its line's accesses as kind, offset in `data` and size.
// build: gcc -g -nostdlib -static -no-pie
// cpu: avx512f avx512vl avx512bw
#include "asm.inc"

function _start
    lea data(%rip), %rbx
    mov $0x8005, %eax
    kmovw %eax, %k1
    vmovups 128(%rbx), %zmm0                        // L128,64
    vaddps 12(%rbx){1to16}, %zmm0, %zmm1            // L12,4
    vmovups 64(%rbx), %zmm2{%k1}{z}                 // L64,4 L72,4 L124,4
    vmovupd %zmm2, 192(%rbx){%k1}                   // S192,8 S208,8
    vmovdqu8 32(%rbx), %ymm2{%k1}                   // L32,1 L34,1 L47,1
    vpcompressd %zmm0, 200(%rbx){%k1}               // S200,4 S204,4 S208,4
    vmovdqu32 (%rbx), %zmm20                        // L0,64
    kmovw %k1, %k2
    vpgatherdd 100(%rbx,%zmm20,4), %zmm2{%k2}       // L128,4 L88,4 L136,4
    vpgatherdd 100(%rbx,%zmm20,4), %zmm2{%k2}
    vpmovsxdq %ymm20, %zmm9
    kmovw %k1, %k2
    vpscatterqq %zmm2, 160(%rbx,%zmm9,8){%k2}       // S216,8 S136,8
    exit 0
end _start

    .data
data: .long 7, 1, -3, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9
    .skip 256
