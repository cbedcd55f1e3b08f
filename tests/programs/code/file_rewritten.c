// Checks that code changes when its file is written beneath a shared or a private mapping.
// build: gcc -O2
#include "generated_code.h"

static void rewrite_beneath(int sharing)
{
    char stub[STUB_SIZE];
    write_stub(stub, 0);
    write_file("code", stub, STUB_SIZE, 0600);
    char *page = mmap(NULL, PAGE, PROT_RX, sharing, open("code", O_RDONLY), 0);
    CHECK(page != MAP_FAILED && returns(page, 0));
    int file = open("code", O_WRONLY);
    for (int i = 1; i < 4; i++) {
        write_stub(stub, i);
        CHECK(pwrite(file, stub, STUB_SIZE, 0) == STUB_SIZE && returns(page, i));
    }
}

int main(void)
{
    rewrite_beneath(MAP_SHARED);
    rewrite_beneath(MAP_PRIVATE);
    return passed();
}
