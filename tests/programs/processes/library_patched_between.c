// Checks that a process sees what was stored in its library through a mapping, which changes no file time.
// build: gcc -O2
// libraries: support/plugin_one.c
#include "generated_code.h"

#include <dlfcn.h>

#define COPY "./patched.so"

static void *open_plugin(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    return dlsym(library, "plugin_one");
}

int main(int argc, char **argv)
{
    if (argc == 1)
        return call_code(open_plugin(COPY));
    static char contents[1 << 20];
    size_t size = read_file(argv[1], contents, sizeof contents);
    write_file(COPY, contents, size, 0755);
    char *file = mmap(NULL, size, PROT_RW, MAP_SHARED, open(COPY, O_RDWR), 0);
    Dl_info original;
    CHECK(file != MAP_FAILED && dladdr(open_plugin(argv[1]), &original));
    for (int value = 10; value < 15; value++) {
        write_stub(file + ((char *)original.dli_saddr - (char *)original.dli_fbase), value);
        /* Files that have only just been written are not shared. */
        usleep(30000);
        pid_t child = fork();
        if (child == 0)
            _exit(execl(argv[0], argv[0], NULL));
        CHECK(wait_for(child) == value);
    }
    return passed();
}
