// Flags, registers and the red zone survive every kind of transfer, translated afresh and warm.
// build: gcc -g -nostdlib
#include "asm.inc"

#define SEEN (ARITHMETIC_FLAGS | DIRECTION_FLAG)
#define REGISTERS rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14

// The flags come from %r15.
.macro prepare
    push %r15
    popf
    .set number, 1
    .irp register, REGISTERS
    mov $number, %\register
    mov %\register, -8 * number(%rsp)
    .set number, number + 1
    .endr
    movq $15, -120(%rsp)
    movq $16, -128(%rsp)
.endm

.macro verify line
    lea -128(%rsp), %rsp
    pushf
    call compare_state
    require e, \line
    lea 136(%rsp), %rsp
.endm
#define VERIFY verify __LINE__

// A call may use the stack, so it first steps over the red zone.
#define BELOW_RED_ZONE(...) lea -128(%rsp), %rsp; __VA_ARGS__; lea 128(%rsp), %rsp

function _start
    lea patterns(%rip), %rax
    mov %rax, next_pattern(%rip)
    lea leaf(%rip), %rax
    mov %rax, leaf_pointer(%rip)
.Lround:
    mov next_pattern(%rip), %rax
    mov (%rax), %r15

    prepare
    jmp 1f
    ud2
1:  VERIFY

    prepare
    .irp condition, o, no, c, nc, z, nz, s, ns, p, np, l, ge, be, a, le, g
    j\condition 1f
    nop
1:
    .endr
    VERIFY

    lea 1f(%rip), %rax
    mov %rax, target(%rip)
    prepare
    jmp *target(%rip)
1:  VERIFY

    prepare
    lea 1f(%rip), %r11
    jmp *%r11
1:  mov $11, %r11d
    VERIFY

    prepare
    BELOW_RED_ZONE(call leaf)
    VERIFY

    prepare
    BELOW_RED_ZONE(call *leaf_pointer(%rip))
    VERIFY

    lea 1f(%rip), %rax
    mov %rax, target(%rip)
    prepare
    lea -128(%rsp), %rsp
    pushq target(%rip)
    ret $128
1:  VERIFY

    prepare
1:  loop 1b
    jrcxz 2f
    ud2
2:  rep movsb
    mov $3, %ecx
    VERIFY

    prepare
    mov $SYS_sched_yield, %eax
    syscall
    mov $1, %eax
    mov $3, %ecx
    mov $11, %r11d
    VERIFY

    prepare                     // a count of zero writes no flag, so none is dead before these
    mov $0, %ecx
    .irp instruction, "shl %cl, %rbx", "sar $0, %rbx", "rol %cl, %rbx", "shld %cl, %rax, %rbx"
    jmp 1f
1:  \instruction
    .endr
    mov $3, %ecx
    VERIFY

    addq $8, next_pattern(%rip)
    lea patterns_end(%rip), %rax
    cmp %rax, next_pattern(%rip)
    jb .Lround
    exit 0
end _start

function leaf
    ret
end leaf

// Sets ZF when the registers, the flags above the return address and the red zone above those are as prepared.
function compare_state
    cld
    .set number, 1
    .irp register, REGISTERS
    cmp $number, %\register
    jne 2f
    .set number, number + 1
    .endr
    mov 8(%rsp), %rax
    xor %r15, %rax
    test $SEEN, %eax
    jnz 2f
    mov $16, %eax
    lea 16(%rsp), %rdx
1:  cmp %rax, (%rdx)
    jne 2f
    add $8, %rdx
    dec %eax
    jnz 1b
2:  ret
end compare_state

    .data
patterns: .quad 0, SEEN, 0x841, 0x094, 0x801, 0x440
patterns_end:
next_pattern: .quad 0
leaf_pointer: .quad 0
target: .quad 0
