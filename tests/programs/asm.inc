// For assembly programs without a C library. Their code is position-independent, so that it links anywhere.
#include <sys/syscall.h>

#define ARITHMETIC_FLAGS 0x8d5
#define DIRECTION_FLAG 0x400

// Unless the condition holds, exits with the line's number as the status.
#define REQUIRE(condition) require condition, __LINE__
#define EXPECT(value, operand) cmpq $(value), operand; REQUIRE(e)

.macro require condition, line
    j\condition .Lholds\@
    exit \line
.Lholds\@:
.endm

.macro exit status
    mov $(\status), %edi
    mov $SYS_exit_group, %eax
    syscall
.endm

.macro function name
    .globl \name
    .hidden \name
    .type \name, @function
\name:
.endm

.macro end name
    .size \name, . - \name
.endm

// Takes every access away from the page at \label.
.macro forbid_page label
    lea \label(%rip), %rdi
    mov $4096, %esi
    xor %edx, %edx
    mov $SYS_mprotect, %eax
    syscall
    EXPECT(0, %rax)
.endm

    .section .note.GNU-stack, "", @progbits
    .text
