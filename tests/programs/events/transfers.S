// Branches and calls of every kind. Each line's comment is its cost over the whole run.
// build: gcc -g -nostdlib
#include "asm.inc"

function _start
    lea leaf(%rip), %rbx
    mov %rbx, pointer(%rip)     // stores 1
    mov $10, %r15d
1:  call leaf                   // stores 10, branches 10, taken-branches 10, calls 10
    call *%rbx                  // stores 10, branches 10, taken-branches 10, calls 10
    call *pointer(%rip)         // loads 10, stores 10, branches 10, taken-branches 10, calls 10
    call through_stub           // stores 10, branches 10, taken-branches 10, calls 10
    jmp 2f                      // branches 10, taken-branches 10
2:  lea 3f(%rip), %rax
    jmp *%rax                   // branches 10, taken-branches 10
3:  cmp $3, %r15d
    ja 4f                       // branches 10, conditional-branches 10, taken-branches 7
    call leaf                   // stores 3, branches 3, taken-branches 3, calls 3
4:  mov $4, %ecx
5:  loop 5b                     // branches 40, conditional-branches 40, taken-branches 30
    jrcxz 6f                    // branches 10, conditional-branches 10, taken-branches 10
    ud2
6:  dec %r15d
    js 1b                       // branches 10, conditional-branches 10
    jnz 1b                      // branches 10, conditional-branches 10, taken-branches 9
    mov $SYS_getpid, %eax
    syscall
    exit 0
end _start

function through_stub
    jmp *pointer(%rip)          // loads 10, branches 10, taken-branches 10
end through_stub

function leaf
    ret                         // loads 43, branches 43, taken-branches 43
end leaf

    .bss
pointer: .quad 0
