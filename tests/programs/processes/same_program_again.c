// Checks that processes which run one program each see their own code, whatever earlier ones did to theirs.
// build: gcc -O2
// libraries: support/plugin_one.c support/plugin_two.c
// instructions: spin=32016 plugin_one=1600 plugin_two=2400
#include "generated_code.h"

#include <dlfcn.h>

int patchable(void);
ASM_FUNCTION(patchable, "mov $7, %eax; ret");

static void patch(int value)
{
    char *page = (char *)((uintptr_t)patchable & -PAGE);
    CHECK(mprotect(page, 2 * PAGE, PROT_RWX) == 0);
    write_stub(patchable, value);
    CHECK(mprotect(page, 2 * PAGE, PROT_RX) == 0);
}

static int be_child(int turn, char **libraries)
{
    spin(1000);
    int which = turn / 4 % 2;
    void *library = dlopen(libraries[which], RTLD_NOW);
    CHECK(library && returns(dlsym(library, which ? "plugin_two" : "plugin_one"), which + 1));

    bool patches = turn % 5 == 1;
    if (patches)
        patch(turn);
    CHECK(returns(patchable, patches ? turn : 7));

    void *generated =
        mmap((void *)0x10000000, PAGE, PROT_RWX, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    write_stub(generated, turn / 2);
    CHECK(returns(generated, turn / 2));
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 4)
        return be_child(argv[3][0] - 'a', argv + 1);
    /* Files that have only just been written are not shared. */
    usleep(30000);
    for (int turn = 0; turn < 16; turn++) {
        pid_t child = fork();
        if (child == 0)
            _exit(execl(argv[0], argv[0], argv[1], argv[2], (char[]){(char)('a' + turn), 0}, NULL));
        CHECK(wait_for(child) == 0);
    }
    return passed();
}
