// The branches that have only an 8-bit form: loop, loope, loopne, jrcxz and jecxz.
// build: gcc -g -nostdlib
#include "asm.inc"

function _start
    mov $3, %r15d
1:  xor %eax, %eax
    mov $10, %ecx
2:  add %rcx, %rax
    loop 2b
    EXPECT(55, %rax)

    mov $10, %ecx
3:  cmp $4, %ecx
    loopne 3b
    EXPECT(3, %rcx)
4:  cmp %eax, %eax
    loope 4b
    EXPECT(0, %rcx)

    mov $5, %ecx
5:  loop 5b
    jrcxz 6f
    ud2
6:  bts $32, %rcx               // the 32-bit forms see only ECX
    jrcxz 7f
    jecxz 8f
7:  ud2
8:  add $4, %rcx
    xor %eax, %eax
9:  inc %eax
    addr32 loop 9b
    EXPECT(4, %rax)
    dec %r15d
    jnz 1b
    exit 0
end _start
