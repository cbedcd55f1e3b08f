// Checks that a library loaded where another was runs its own code and gets its own counts.
// build: gcc -O2
// libraries: support/plugin_one.c support/plugin_two.c
// instructions: plugin_one=600 plugin_two=900
#include "generated_code.h"

#include <dlfcn.h>

static void *use(const char *path, const char *name, int value)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    void *function = dlsym(library, name);
    CHECK(function && returns(function, value) && dlclose(library) == 0);
    return function;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    int reused = 0;
    for (int i = 0; i < 3; i++)
        reused += use(argv[1], "plugin_one", 1) == use(argv[2], "plugin_two", 2);
    CHECK(reused > 0);
    return passed();
}
