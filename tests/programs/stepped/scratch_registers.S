// R11 and RCX, which translators like to borrow, stay live everywhere and obey the system call rules.
// build: gcc -g -nostdlib
#include "asm.inc"

function _start
    mov $1, %ecx
    mov $2, %r11d
    mov $100, %ebx
1:  lea (%rcx,%r11), %r11
    call swap
    lea swap(%rip), %rax
    call *%rax
    lea 2f(%rip), %rax
    jmp *%rax
2:  mov %r11b, %r11b            // partial and conditional writes keep the rest alive
    mov %cl, %cl
    jmp 3f
3:  cmp %eax, %eax
    cmovne %rax, %r11
    cmovne %rax, %rcx
    jmp 4f
4:  xor %eax, %eax
    bsf %rax, %r11              // a zero source leaves the destination alone
    bsr %rax, %rcx
    inc %rcx
    dec %ebx
    jnz 1b
    EXPECT(101, %rcx)
    EXPECT(5052, %r11)

    mov $3, %ebx
5:  mov $SYS_getpid, %eax
    pushq $ARITHMETIC_FLAGS
    popf
    syscall
6:  lea 6b(%rip), %rax          // the kernel leaves the return address in RCX and the flags in R11
    cmp %rax, %rcx
    REQUIRE(e)
    and $ARITHMETIC_FLAGS, %r11d
    EXPECT(ARITHMETIC_FLAGS, %r11)
    dec %ebx
    jnz 5b
    exit 0
end _start

function swap
    xchg %rcx, %r11
    ret
end swap
