// Switch tables, and indirect jumps and calls through every register and addressing form.
// build: gcc -g -nostdlib
#include "asm.inc"

function _start
    xor %ebx, %ebx
    xor %r12d, %r12d
1:  mov %r12d, %eax             // one site with 256 targets, each taken twice
    movzbl %al, %eax
    lea .Lcases(%rip), %rdx
    lea (%rdx,%rax,8), %rax
    notrack jmp *%rax
    .balign 8
.Lcases:
    .rept 256
    inc %ebx
    jmp 2f
    .balign 8
    .endr
2:  inc %r12d
    cmp $512, %r12d
    jb 1b
    EXPECT(512, %rbx)

    xor %ebx, %ebx              // a table of offsets, as compilers write it
    mov $30, %r12d
3:  mov %r12d, %eax
    and $3, %eax
    lea table(%rip), %rdx
    movslq (%rdx,%rax,4), %rax
    add %rdx, %rax
    jmp *%rax
.Lthree:
    inc %ebx
.Ltwo:
    inc %ebx
.Lone:
    inc %ebx
.Lzero:
    dec %r12d
    jnz 3b
    EXPECT(45, %rbx)

    movl $3, rounds(%rip)
4:
    .irp register, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    lea count_call(%rip), %\register
    call *%\register
    mov %\register, pointer(%rip)
    lea pointer(%rip), %\register
    call *(%\register)
    lea 5f(%rip), %\register
    jmp *%\register
    ud2
5:
    .endr
    call *pointer(%rip)
    pushq pointer(%rip)
    call *(%rsp)                // the operand is read before the push
    pop %rax
    call *-8(%rsp)              // even from the word that the push overwrites
    lea pointer-16(%rip), %r11
    mov $2, %ecx
    call *(%r11,%rcx,8)
    bnd call count_call
    .byte 0x67                  // the padding that linkers leave when they relax a call
    call count_call
    lea 6f(%rip), %rax
    mov %rax, -8(%rsp)
    jmp *-8(%rsp)
    ud2
6:  lea 7f(%rip), %rax
    mov %rax, pointer(%rip)
    bnd jmp *pointer(%rip)
    ud2
7:  decl rounds(%rip)
    jnz 4b
    EXPECT(108, calls(%rip))
    exit 0
end _start

function count_call
    endbr64
    incq calls(%rip)
    bnd ret
end count_call

    .section .rodata
table:
    .long .Lzero - table, .Lone - table, .Ltwo - table, .Lthree - table

    .bss
pointer: .quad 0
calls: .quad 0
rounds: .long 0
