// Checks code on an executable stack, where nested functions put their trampolines.
// build: gcc -O2 -z execstack
#include "generated_code.h"

int main(void)
{
    char stub[STUB_SIZE];
    for (int i = 0; i < 20; i++) {
        write_stub(stub, i);
        CHECK(returns(stub, i));
    }
    return passed();
}
