// VEX-encoded operands relative to the instruction pointer, some naming three general registers.
// build: gcc -g -nostdlib
// cpu: avx2 bmi2
#include "asm.inc"

function _start
    mov $3, %r15d
1:  vmovdqu numbers(%rip), %ymm0
    vpaddq numbers(%rip), %ymm0, %ymm9
    vpblendvb %ymm0, numbers(%rip), %ymm9, %ymm12
    vextracti128 $1, %ymm12, result(%rip)
    EXPECT(8, result+8(%rip))
    vpermq $0x1b, numbers(%rip), %ymm1
    vmovq %xmm1, %rax
    EXPECT(4, %rax)
    .irp register, rax, rbx, rsi, rdi, r8, r11
    mov $21, %edx
    mulx numbers+8(%rip), %\register, %rcx
    EXPECT(42, %\register)
    EXPECT(0, %rcx)
    mov $3, %\register
    shlx %\register, numbers+16(%rip), %rcx
    andn numbers+24(%rip), %\register, %rdx
    EXPECT(24, %rcx)
    EXPECT(4, %rdx)
    .endr
    dec %r15d
    jnz 1b
    exit 0
end _start

    .data
numbers: .quad 1, 2, 3, 4
result: .quad 0, 0
