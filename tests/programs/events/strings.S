// String instructions access memory once per iteration. Each line's comment is its cost.
// build: gcc -g -nostdlib
#include "asm.inc"

function _start
    lea source(%rip), %rsi
    lea target(%rip), %rdi
    movsb                       // loads 1, stores 1
    cmpsb                       // loads 2
    stosb                       // stores 1
    lodsb                       // loads 1
    scasb                       // loads 1
    mov $100, %ecx
    rep movsb                   // loads 100, stores 100, rep-iterations 100
    rep movsb
    mov $12, %ecx
    rep movsq                   // loads 12, stores 12, rep-iterations 12
    mov $30, %ecx
    rep stosl                   // stores 30, rep-iterations 30
    mov $7, %ecx
    rep lodsw                   // loads 7, rep-iterations 7

    lea text(%rip), %rsi
    lea other_text(%rip), %rdi
    mov $50, %ecx
    repe cmpsb                  // loads 8, rep-iterations 4
    lea text(%rip), %rdi
    mov $-1, %rcx
    xor %eax, %eax
    repne scasb                 // loads 7, rep-iterations 7

    mov $5, %ebx
1:  lea target(%rip), %rdi
    mov %ebx, %ecx
    rep stosb                   // stores 15, rep-iterations 15
    dec %ebx
    jnz 1b                      // branches 5, conditional-branches 5, taken-branches 4
    exit 0
end _start

    .data
text: .asciz "reckon"
other_text: .asciz "record"
source: .skip 512
target: .skip 512
