// Every way to form an address that Valgrind knows too, on a stack at a fixed address. Each loaded value is used.
// build: gcc -nostdlib -static -no-pie
#include "asm.inc"

#define ARCH_SET_FS 0x1002

function _start
    lea stack_top(%rip), %rsp
    lea data(%rip), %rbx
    mov $ARCH_SET_FS, %edi
    lea 512(%rbx), %rsi
    mov $SYS_arch_prctl, %eax
    syscall
    mov $3, %r12d
1:  call operands
    call stack
    call atomics
    call strings
    dec %r12d
    jnz 1b
    exit 0
end _start

function operands
    add -8(%rbx,%r12,8), %r13
    add data+8(%rip), %r13w
    add data+16(,%r12,2), %r13b
    add %fs:8(%r12), %r13
    add 24(%ebx,%r12d,4), %r13d
    movabs data+32, %al
    add %rax, %r13
    mov %rbx, %r11
    mov %r13, 40(%r11)
    add $8, %r11
    addl $1, 40(%r11)
    movups 64(%rbx), %xmm0
    movups %xmm0, 81(%rbx)
    fldt 128(%rbx)
    fstpt 144(%rbx)
    mov $-77, %rcx
    bts %rcx, 256(%rbx)
    prefetcht0 (%rbx)
    nopl (%rbx)
    jmp *return_pointer(%rip)
end operands

function stack
    push %rbp
    mov %rsp, %rbp
    push (%rbx)
    push 8(%rsp)
    pop (%rsp)
    pop 8(%rbx)
    sub $32, %rsp
    mov %r13, 8(%rsp)
    call *return_pointer(%rip)
    leave
return:
    ret
end stack

function atomics
    lock addl $1, (%rbx)
    xchg %r13, 8(%rbx)
    lock xadd %r13d, 16(%rbx)
    lock cmpxchg %r13, 24(%rbx)
    ret
end atomics

.macro repeat count, source, destination, instruction:vararg
    mov $\count, %ecx
    lea \source(%rip), %rsi
    lea \destination(%rip), %rdi
    \instruction
.endm

function strings
    repeat 3, data, data+64, rep movsq
    repeat 0, data, data+64, rep movsb
    repeat 2, data, data+64, rep stosw
    std
    repeat 3, data+32, data+96, rep movsl
    cld
    // A comparison ends by running out, by differing, or by both at once.
    repeat 2, first, second, repe cmpsb
    repeat 3, first, second, repe cmpsb
    repeat 9, first, second, repe cmpsb
    repeat 0, first, second, repe cmpsb
    mov $'c', %al
    repeat 2, first, first, repne scasb
    repeat 3, first, first, repne scasb
    movsb
    ret
end strings

    .data
return_pointer: .quad return
first: .ascii "abcdefghi"
second: .ascii "abXdefghi"
    .balign 64
data: .skip 1024
stack_top:
