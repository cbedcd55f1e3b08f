// Hot code whose branches, callees and returns keep changing their minds, so that it is left in every way.
// build: gcc -g -nostdlib
#include "asm.inc"

// Makes the condition `z` true about once in \period times, a power of two.
.macro rarely period
    imul $1103515245, %ebx, %ebx
    add $12345, %ebx
    test $((\period - 1) << 16), %ebx
.endm

function _start
    mov $1, %ebx
    xor %ebp, %ebp
    mov $600, %r12d
1:  mov %r12, %rcx              // the registers that checks borrow
    lea 7(%r12), %r11
    call leaf
    call outer
    call usually_short
    call skips_sometimes
    inc %ebp

    lea leaf(%rip), %rax
    rarely 8
    jnz 2f
    lea outer(%rip), %rax
2:  call *%rax

    lea 3f(%rip), %rax          // a target that changes for good half-way
    cmp $300, %r12d
    ja 4f
    lea 5f(%rip), %rax
4:  stc
    jmp *%rax
3:  REQUIRE(c)
    inc %ebp
5:  cmp %rcx, %r12
    REQUIRE(e)
    sub $7, %r11
    cmp %r11, %r12
    REQUIRE(e)

    mov %ebx, %edx              // a short loop with a varying number of trips
    shr $20, %edx
    and $15, %edx
6:  dec %edx
    jns 6b
    dec %r12d
    jnz 1b
    exit 0
end _start

function leaf
    push %rbx
    sub $16, %rsp
    mov %rbp, 8(%rsp)
    add $16, %rsp
    pop %rbx
    ret
end leaf

function outer
    call leaf
    rarely 4
    jz 1f
    ret
1:  call leaf
    jmp leaf
end outer

function usually_short
    rarely 8
    jz 1f
    ret
1:  push %rcx
    mov $3, %ecx
    lea -64(%rsp), %rdi
    rep stosb
    mov $5, %ecx
2:  loop 2b
    pop %rcx
    ret
end usually_short

// Returns past the caller's next instruction now and then, by a store that is always there.
function skips_sometimes
    xor %eax, %eax
    rarely 4
    setz %al
    add %eax, %eax
    add (%rsp), %rax
    mov %rax, (%rsp)
    ret
end skips_sometimes
