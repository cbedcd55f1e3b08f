// Checks exec of a program that has no name: it exists only in a memory file.
// build: gcc -O2
#include "check.h"

int main(int argc, char **argv)
{
    if (argc > 1)
        return passed();
    static char image[1 << 20];
    ssize_t size = read_file(argv[0], image, sizeof image);
    int file = memfd_create("program", MFD_CLOEXEC);
    char *arguments[] = {"program", "again", NULL};
    CHECK(write(file, image, size) == size && fexecve(file, arguments, environ) == 0);
}
