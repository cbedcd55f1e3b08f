// Nested loops, a data-dependent branch, and jumps into the middle of code that has already run.
// build: gcc -g -nostdlib
#include "asm.inc"

function _start
    xor %ebx, %ebx
    mov $20, %r8d
1:  mov %r8d, %r9d
2:  add %r9, %rbx
    dec %r9d
    jnz 2b
    dec %r8d
    jnz 1b
    EXPECT(1540, %rbx)

    mov $27, %eax               // the Collatz sequence from 27 has 111 steps
    xor %ebx, %ebx
3:  test $1, %al
    jz 4f
    lea 1(%rax,%rax,2), %rax
    jmp 5f
4:  shr %rax
5:  inc %ebx
    cmp $1, %rax
    jne 3b
    EXPECT(111, %rbx)

    xor %ebx, %ebx              // three entries into one run of instructions
    mov $30, %edx
6:  inc %ebx
7:  inc %ebx
8:  inc %ebx
    dec %edx
    cmp $20, %edx
    ja 6b
    cmp $10, %edx
    ja 7b
    test %edx, %edx
    jnz 8b
    EXPECT(60, %rbx)

    xor %ebx, %ebx              // longer than any block or fragment
    mov $3, %edx
9:
    .rept 700
    inc %ebx
    .endr
    .rept 40
    test $1, %dl
    jz 10f
    inc %ebx
10:
    .endr
    dec %edx
    jnz 9b
    EXPECT(2180, %rbx)
    exit 0
end _start
