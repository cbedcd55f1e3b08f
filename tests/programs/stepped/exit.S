// The smallest program: three instructions.
// build: gcc -g -nostdlib
#include "asm.inc"

function _start
    exit 0
end _start
