// Checks that discarding a private copy of a file's code brings the file's own code back.
// build: gcc -O2
#include "generated_code.h"

int main(void)
{
    char stub[STUB_SIZE];
    write_stub(stub, 1);
    write_file("code", stub, STUB_SIZE, 0600);
    char *page = mmap(NULL, PAGE, PROT_RX, MAP_PRIVATE, open("code", O_RDONLY), 0);
    for (int i = 2; i < 5; i++) {
        CHECK(mprotect(page, PAGE, PROT_RW) == 0);
        write_stub(page, i);
        CHECK(mprotect(page, PAGE, PROT_RX) == 0 && returns(page, i));
        CHECK(madvise(page, PAGE, MADV_DONTNEED) == 0 && returns(page, 1));
    }
    return passed();
}
