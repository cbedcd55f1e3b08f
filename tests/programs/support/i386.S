// A 32-bit program that exits with status 32.
// build: gcc -m32 -static -nostdlib
    .globl _start
_start:
    mov $1, %eax
    mov $32, %ebx
    int $0x80
