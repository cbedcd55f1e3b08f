// Instructions that Valgrind's tools count in ways of their own, at fixed addresses and on a fixed stack.
// build: gcc -static -nostdlib -no-pie
    .globl _start
    .type _start, @function
_start:
    lea stack_end(%rip), %rsp
    call measured
    mov $60, %eax
    xor %edi, %edi
    syscall
    .size _start, . - _start

    .type measured, @function
measured:
    xor %ebx, %ebx
1:  imul $4168, %ebx, %eax
    and $0x3fff8, %eax
    incq data(%rax)
    lock addl $2, data+64(%rax)
    mov callee(%rip), %rdx
    call *%rdx
    test $3, %bl
    jnz 2f
    call strings
2:  inc %ebx
    cmp $500, %ebx
    jne 1b
    ret
    .size measured, . - measured

    .type leaf, @function
leaf:
    mov data+128(%rax), %rcx
    ret
    .size leaf, . - leaf

    .type strings, @function
strings:
    mov %ebx, %ecx
    mov $data, %esi
    mov $data + 0x20000, %edi
    rep movsb
    mov length(%rip), %ecx
    mov $data, %edi
    mov $1, %al
    repne scasb
    ret
    .size strings, . - strings

    // Constants would let Valgrind fold the indirect call and the first test of rcx away.
    .data
callee:
    .quad leaf
length:
    .long 40

    .bss
    .balign 4096
data:
    .zero 0x41000
stack_end:
    .section .note.GNU-stack, "", @progbits
