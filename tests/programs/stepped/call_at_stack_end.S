// Calls whose return address takes the stack's last word, with nothing accessible beneath it.
// build: gcc -g -nostdlib
#include "asm.inc"

function _start
    forbid_page guard
    lea guard+4096+8(%rip), %rsp
    xor %ebx, %ebx
    mov $5, %r15d
1:  call leaf
    lea leaf(%rip), %rax
    call *%rax
    dec %r15d
    jnz 1b
    EXPECT(10, %rbx)
    exit 0
end _start

function leaf
    inc %ebx
    ret
end leaf

    .bss
    .balign 4096
guard: .skip 8192
