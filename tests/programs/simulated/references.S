// Loads, stores, fetches and branches of every kind that Cachegrind's model tells apart, at fixed addresses.
// build: gcc -nostdlib -static -no-pie
#include "asm.inc"

#define BUFFER_SIZE (1 << 20)

// Leaves a pseudo-random number in r15 and eax.
.macro draw
    imul $1103515245, %r15, %r15
    add $12345, %r15
    mov %r15, %rax
    shr $33, %rax
.endm

// Points \register somewhere in the buffer, at any alignment.
.macro aim register
    draw
    and $BUFFER_SIZE - 1, %eax
    lea buffer(%rax), \register
.endm

function _start
    mov $stack, %esp
    mov seed, %r15
    mov rounds, %r14
1:  call scattered
    call atomics
    call strings
    call branches
    dec %r14
    jnz 1b
    exit 0
end _start

function scattered
    aim %rbx
    add (%rbx), %r13
    movups 40(%rbx), %xmm0
    movups %xmm0, 4096(%rbx)
    addl $1, 8192(%rbx)
    pushq 100(%rbx)
    popq 200(%rbx)
    movb %al, -1(%rbx)
    ret
end scattered

function atomics
    aim %rbx
    and $-8, %rbx
    lock addq $1, (%rbx)
    xchg %rax, 64(%rbx)
    lock xadd %rax, 128(%rbx)
    lock cmpxchg %rcx, 192(%rbx)
    ret
end atomics

function strings
    aim %rsi
    aim %rdi
    draw
    movzbl %al, %ecx
    rep movsb
    aim %rdi
    draw
    movzbl %al, %ecx
    rep stosq
    aim %rsi
    aim %rdi
    draw
    movzbl %al, %ecx
    std
    rep movsl
    cld
    mov $zeroes, %esi
    mov $zeroes + 300, %edi
    draw
    and $31, %eax
    lea (%rax,%rax), %ecx
    repe cmpsb
    ret
end strings

function branches
    draw
    test $1, %al
    jz 1f
    inc %r13
1:  test $3, %r14b
    jnz 2f
    dec %r13
2:  and $7 << 1, %eax
    shl $11, %eax
    add $pages, %eax
    call *%rax
    mov trips, %rcx
3:  inc %r13
    loop 3b
    ret
end branches

// Enough code to overflow a small cache, in instructions that cross lines.
    .balign 4096
function pages
    .rept 8
    .rept 150
    add $0x12345678, %r13
    .endr
    ret
    .balign 4096
    .endr
end pages

    .data
seed: .quad 1
rounds: .quad 3000
trips: .quad 5
zeroes: .skip 340
    .byte 1
    .skip 64

    .bss
    .balign 4096
    .skip 4096
buffer: .skip BUFFER_SIZE + 16384
stack: .skip 4096
