// Recursion, mutual tail calls, and a call chain deeper than the processor's return predictor.
// build: gcc -g -nostdlib
#include "asm.inc"

function _start
    mov $12, %edi
    call fibonacci
    EXPECT(144, %rax)
    mov $101, %edi
    call is_even
    EXPECT(0, %rax)
    mov $300, %edi
    call depth
    EXPECT(300, %rax)
    exit 0
end _start

function fibonacci
    mov %rdi, %rax
    cmp $2, %rdi
    jb 1f
    push %rdi
    dec %rdi
    call fibonacci
    mov (%rsp), %rdi
    mov %rax, (%rsp)
    sub $2, %rdi
    call fibonacci
    pop %rdi
    add %rdi, %rax
1:  rep ret
end fibonacci

function is_even
    mov $1, %eax
    sub $1, %edi
    jnc is_odd
    ret
end is_even

function is_odd
    xor %eax, %eax
    sub $1, %edi
    jnc is_even
    ret
end is_odd

function depth
    xor %eax, %eax
    sub $1, %edi
    jc 1f
    call depth
    inc %eax
1:  ret
end depth
