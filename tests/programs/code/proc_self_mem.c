// Checks that read-only code changes when it is written through /proc/self/mem, as hot patchers do.
// build: gcc -O2
#include "generated_code.h"

int patched(void);
ASM_FUNCTION(patched, "mov $0, %eax; ret");

int main(void)
{
    int memory = open("/proc/self/mem", O_RDWR);
    char stub[STUB_SIZE];
    CHECK(returns(patched, 0));
    write_stub(stub, 1);
    if (pwrite(memory, stub, STUB_SIZE, (off_t)patched) != STUB_SIZE)
        skip("this kernel refuses forced writes");
    CHECK(returns(patched, 1));
    write_stub(stub, 2);
    CHECK(lseek(memory, (off_t)patched, SEEK_SET) > 0 && write(memory, stub, STUB_SIZE) == STUB_SIZE);
    CHECK(returns(patched, 2));
    return passed();
}
