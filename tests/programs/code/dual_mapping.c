// Checks code that is written through one mapping and run through another, also when another process writes it.
// build: gcc -O2
#include "generated_code.h"

static char *writable;

static void rewrite(void)
{
    write_stub(writable, 99);
}

int main(void)
{
    int file = memfd_create("code", 0);
    CHECK(ftruncate(file, PAGE) == 0);
    writable = mmap(NULL, PAGE, PROT_RW, MAP_SHARED, file, 0);
    char *executable = mmap(NULL, PAGE, PROT_RX, MAP_SHARED, file, 0);
    CHECK(writable != MAP_FAILED && executable != MAP_FAILED);
    for (int i = 0; i < 20; i++) {
        write_stub(writable, i);
        CHECK(returns(executable, i));
    }
    CHECK(status_in_child(rewrite) == 0 && returns(executable, 99));
    return passed();
}
