// Checks that /proc/self/cmdline and environ show the program's own strings.
// build: gcc -O2
#include "check.h"

static bool file_holds(const char *path, char **strings)
{
    static char contents[1 << 20];
    size_t size = read_file(path, contents, sizeof contents), at = 0;
    for (; *strings; at += strlen(*strings++) + 1) {
        if (at >= size || strcmp(contents + at, *strings) != 0)
            return false;
    }
    return at == size;
}

int main(int argc, char **argv)
{
    CHECK(argc > 0 && file_holds("/proc/self/cmdline", argv) && file_holds("/proc/self/environ", environ));
    char by_number[64];
    snprintf(by_number, sizeof by_number, "/proc/%d/cmdline", getpid());
    argv[0][1] = '#'; /* as programs that set their title do */
    CHECK(file_holds(by_number, argv));
    return passed();
}
