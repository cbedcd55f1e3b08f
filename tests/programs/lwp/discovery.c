// Prints what cpuid and xgetbv say about LWP.
// build: gcc -O1
#include <cpuid.h>
#include <stdio.h>

int main(void)
{
    unsigned a, b, c, d;
    if (!__get_cpuid(0x80000001, &a, &b, &c, &d) || !(c & bit_LWP))
        return puts("absent") < 0;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    printf("%u ", d >> 30 & 1);
    return !__get_cpuid(0x8000001c, &a, &b, &c, &d) || printf("%x %x %x %x\n", a, b, c, d) < 0;
}
