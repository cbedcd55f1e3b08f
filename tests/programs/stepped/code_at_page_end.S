// A branch and a call that never returns, each in the last bytes before an unmapped page.
// build: gcc -g -nostdlib
#include "asm.inc"

.macro unmap_page label
    lea \label(%rip), %rdi
    mov $4096, %esi
    mov $SYS_munmap, %eax
    syscall
    EXPECT(0, %rax)
.endm

function _start
    unmap_page .Lfirst_hole
    unmap_page .Lsecond_hole
    jmp branch_at_end
end _start

function never_returns
    exit 0
end never_returns

    .balign 4096
    .skip 4096 - 8, 0xcc
function branch_at_end
    xor %eax, %eax
    jz call_at_end
end branch_at_end
.Lfirst_hole:
    .skip 8192 - 5, 0xcc
function call_at_end
    call never_returns
end call_at_end
.Lsecond_hole:
    .skip 4096, 0xcc
