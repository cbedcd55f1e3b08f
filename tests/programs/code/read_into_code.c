// Checks that the kernel can write to memory that has been executed, and that the new code runs.
// build: gcc -O2
#include "generated_code.h"

int main(void)
{
    int channel[2];
    CHECK(pipe(channel) == 0);
    char *page = map_pages(1, PROT_RWX), stub[STUB_SIZE];
    for (int i = 0; i < 20; i++) {
        write_stub(stub, i);
        CHECK(write(channel[1], stub, STUB_SIZE) == STUB_SIZE &&
              read(channel[0], page, STUB_SIZE) == STUB_SIZE);
        CHECK(returns(page, i));
    }
    return passed();
}
