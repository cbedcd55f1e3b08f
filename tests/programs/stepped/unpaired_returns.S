// Calls and returns that do not pair up: ret imm, push/ret, call/pop, edited and skipped frames.
// build: gcc -g -nostdlib
#include "asm.inc"

function _start
    mov $20, %r15d
    mov %rsp, %r14
1:  pushq $30
    pushq $12
    call add_arguments
    EXPECT(42, %rax)

    lea 2f(%rip), %rax
    push %rax
    ret
    ud2
2:  call 3f
3:  pop %rax
    lea 3b(%rip), %rdx
    cmp %rax, %rdx
    REQUIRE(e)

    call skip_two_bytes
    ud2
    call return_twice_removed
    call return_by_jump

    lea other_stack(%rip), %rax // a coroutine switch
    lea 4f(%rip), %rdx
    mov %rdx, (%rax)
    call switch_stack
    jmp 5f
4:  call switch_stack
    ud2
5:  cmp %rsp, %r14
    REQUIRE(e)
    dec %r15d
    jnz 1b
    exit 0
end _start

function add_arguments
    mov 8(%rsp), %rax
    add 16(%rsp), %rax
    ret $16
end add_arguments

function skip_two_bytes
    addq $2, (%rsp)
    ret
end skip_two_bytes

function return_twice_removed
    call 1f
    ud2
1:  add $8, %rsp
    ret
end return_twice_removed

function return_by_jump
    pop %rcx
    jmp *%rcx
end return_by_jump

function switch_stack
    xchg %rax, %rsp
    ret
end switch_stack

    .bss
    .skip 4096
other_stack: .quad 0
