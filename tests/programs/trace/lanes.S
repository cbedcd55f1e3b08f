// Lanes and rare operands. A comment lists its line's accesses as kind, offset in `data` and size.
// build: gcc -g -nostdlib -static -no-pie
// cpu: avx2
#include "asm.inc"

#define ARCH_SET_GS 0x1001

function _start
    lea data(%rip), %rbx
    vmovdqu (%rbx), %ymm10                          // L0,32
    vmovdqa %ymm10, %ymm3
    vpgatherdd %xmm3, 100(%rbx,%xmm10,2), %xmm2     // L94,4
    vpcmpeqd %ymm3, %ymm3, %ymm3
    vpmovsxdq %xmm10, %ymm9
    vpgatherqq %ymm3, 160(%rbx,%ymm9,8), %ymm2      // L216,8 L168,8 L136,8 L176,8
    vmaskmovps %ymm2, %ymm10, 224(%rbx)             // S232,4
    mov $ARCH_SET_GS, %edi
    mov %rbx, %rsi
    mov $SYS_arch_prctl, %eax
    syscall
    mov %gs:8, %rax                                 // L8,8
    mov $0x1234, %eax
    xlat                                            // L52,1
    lea 256(%rbx), %rsp
    pushw $1                                        // S254,2
    popw %ax                                        // L254,2
    enter $16, $0                                   // S248,8
    lea 2(%rbx), %rdi
    scasb                                           // L2,1
    scasw                                           // L3,2
    exit 0
end _start

    .data
data: .long 7, 1, -3, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9
    .skip 256
