// Reaches bytes that are no instruction in 64-bit mode.
// build: gcc -static -no-pie -nostdlib
#include "asm.inc"

function _start
    nop
    nop
    .byte 0x0f, 0x04, 0xab, 0xcd
    exit 0
end _start
