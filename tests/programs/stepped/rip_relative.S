// Operands relative to the instruction pointer, beside immediates and every implicit register.
// build: gcc -g -nostdlib
#include "asm.inc"

function _start
    mov $3, %r15d
1:  movq $5, value(%rip)
    addq $0x12345, value(%rip)
    subb $1, value(%rip)
    addw $0x100, value(%rip)
    imul $3, value(%rip), %rax
    EXPECT(0x12449 * 3, %rax)

    .irp register, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14
    mov $7, %\register
    mov %\register, value(%rip)
    add value(%rip), %\register
    xchg %\register, value(%rip)
    EXPECT(7, %\register)
    EXPECT(14, value(%rip))
    .endr

    mov $6, %eax
    mulq value(%rip)
    divq value(%rip)
    EXPECT(6, %rax)
    mov $2, %ecx
    shlq %cl, value(%rip)
    mov value(%rip), %ah        // these four cannot take a REX prefix
    mov %ah, %bh
    add value(%rip), %bh
    mov %bh, value(%rip)
    EXPECT(112, value(%rip))

    mov pair(%rip), %rax
    mov pair+8(%rip), %rdx
    lea 1(%rax), %rbx
    lea 2(%rdx), %rcx
    lock cmpxchg16b pair(%rip)
    REQUIRE(e)

    pushq value(%rip)
    popq copy(%rip)
    EXPECT(112, copy(%rip))
    mov %rsp, copy(%rip)
    mov copy(%rip), %rsp
    mov $64, %ecx
    bts %rcx, value(%rip)       // reaches the next word
    EXPECT(1, beyond(%rip))
    pshufd $0x4e, value(%rip), %xmm0
    movq %xmm0, %rax
    EXPECT(1, %rax)
    fildq value(%rip)
    fistpq copy(%rip)
    EXPECT(112, copy(%rip))

    lea value(%rip), %rax
    lea value(%rip), %edx       // truncated
    lea value(%eip), %rsi
    mov %eax, %eax
    cmp %rax, %rdx
    REQUIRE(e)
    cmp %rax, %rsi
    REQUIRE(e)
    movzbl 2f(%rip), %eax       // code reads as it was written
2:  nop
    EXPECT(0x90, %rax)
    prefetcht0 0x7fff0000(%rip)
    nopl -0x7fff0000(%rip)
    dec %r15d
    jnz 1b
    EXPECT(6, pair+8(%rip))
    exit 0
end _start

    .bss
    .balign 16
value: .quad 0
beyond: .quad 0
pair: .quad 0, 0
copy: .quad 0
