// Repeated string instructions: each kind and width, no iterations, early ends, and backwards.
// build: gcc -g -nostdlib
#include "asm.inc"

.macro operands count, offset=0
    lea source+\offset(%rip), %rsi
    lea target+\offset(%rip), %rdi
    mov $\count, %ecx
.endm

function _start
    mov $3, %ebx
1:
    .irp width, b, w, l, q
    operands 9
    rep stos\width
    operands 7
    rep movs\width
    operands 5
    rep lods\width
    operands 7
    repe cmps\width
    REQUIRE(e)
    .endr

    operands 0
    stc
    rep movsb
    repe cmpsb                  // leaves the flags alone
    REQUIRE(c)

    operands 300
    rep movsb
    movb $'!', target+10(%rip)
    operands 50
    repe cmpsb
    EXPECT(39, %rcx)
    operands 50
    repne cmpsb
    EXPECT(49, %rcx)

    operands 0
    dec %rcx                    // the strlen idiom: the count is nearly 2^64
    mov $'!', %al
    repne scasb
    EXPECT(-12, %rcx)

    operands 20, 40
    std
    rep movsw
    cld
    lea source(%rip), %rax
    cmp %rax, %rsi
    REQUIRE(e)

    operands 4
    movsq                       // without the prefix there are no iterations
    pause                       // and here the same byte is no repeat prefix
    EXPECT(4, %rcx)
    dec %ebx
    jnz 1b
    exit 0
end _start

    .data
source: .fill 512, 1, 'a'
target: .fill 512, 1, 0
