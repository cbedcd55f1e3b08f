// Ordinary compiled code without a C library, on a stack at a fixed address.
// build: gcc -O2 -nostdlib -static -no-pie -fno-stack-protector
enum {
    COUNT = 3000
};

__asm__(
    ".globl _start; _start: lea stack_top(%rip), %rsp; call run; mov %eax, %edi; mov $231, %eax; syscall\n"
    ".bss; .balign 16; .skip 65536; stack_top: .text");

static unsigned values[COUNT];

static __attribute__((noinline)) void sort(unsigned *first, unsigned *end)
{
    if (end - first < 2)
        return;
    unsigned *boundary = first;
    for (unsigned *at = first; at < end; at++) {
        unsigned value = *at;
        if (value <= end[-1]) {
            *at = *boundary;
            *boundary++ = value;
        }
    }
    sort(first, boundary - 1);
    sort(boundary, end);
}

int run(void)
{
    for (unsigned i = 0, state = 1; i < COUNT; i++)
        values[i] = state = state * 1664525 + 1013904223;
    sort(values, values + COUNT);
    for (unsigned i = 1; i < COUNT; i++)
        if (values[i - 1] > values[i])
            return 1;
    return 0;
}
