// Loads and stores of ordinary instructions. Each line's comment is its cost over the whole run.
// build: gcc -g -nostdlib
#include "asm.inc"

function _start
    lea data(%rip), %rbx
    mov (%rbx), %rax                    // loads 1
    mov %rax, 8(%rbx)                   // stores 1
    movq $1, data(%rip)                 // stores 1
    movzbl 1(%rbx), %eax                // loads 1
    add (%rbx), %rax                    // loads 1
    cmp %rax, (%rbx)                    // loads 1
    testb $1, (%rbx)                    // loads 1
    btl $3, (%rbx)                      // loads 1
    cmovz (%rbx), %rax                  // loads 1
    cmovnz (%rbx), %rax                 // loads 1
    setz 16(%rbx)                       // stores 1
    xor %edx, %edx
    divq (%rbx)                         // loads 1

    add %rax, (%rbx)                    // loads 1, stores 1
    incq (%rbx)                         // loads 1, stores 1
    notq (%rbx)                         // loads 1, stores 1
    shlq $2, (%rbx)                     // loads 1, stores 1
    btsl $3, (%rbx)                     // loads 1, stores 1
    xchg %rax, (%rbx)                   // loads 1, stores 1
    lock xadd %rax, (%rbx)              // loads 1, stores 1
    lock cmpxchg %rcx, (%rbx)           // loads 1, stores 1

    push %rax                           // stores 1
    pop %rax                            // loads 1
    pushq $7                            // stores 1
    popq (%rbx)                         // loads 1, stores 1
    pushq (%rbx)                        // loads 1, stores 1
    pushf                               // stores 1
    popf                                // loads 1
    mov %rsp, %rbp
    leave                               // loads 1
    xlat                                // loads 1

    lea 8(%rbx,%rax,4), %rdx
    nopl (%rbx)
    nopw 0(%rax,%rax,1)
    prefetcht0 (%rbx)
    prefetchnta (%rbx)
    prefetchw (%rbx)

    movups (%rbx), %xmm0                // loads 1
    movups %xmm0, 1(%rbx)               // stores 1
    movups 60(%rbx), %xmm0              // loads 1
    movhps (%rbx), %xmm0                // loads 1
    paddb (%rbx), %xmm0                 // loads 1
    movntdq %xmm0, (%rbx)               // stores 1
    fldt (%rbx)                         // loads 1
    fstpt (%rbx)                        // stores 1

    mov $100, %ecx
1:  mov (%rbx), %rax                    // loads 100
    add %rax, 8(%rbx)                   // loads 100, stores 100
    dec %ecx
    jnz 1b                              // branches 100, conditional-branches 100, taken-branches 99
    exit 0
end _start

    .bss
    .balign 64
data: .skip 512
