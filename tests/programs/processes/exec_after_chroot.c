// Checks exec inside a root that holds nothing but the program: no /proc, no libraries and no profiler.
// build: gcc -O2 -static
// instructions: spin=201
#include "check.h"

#include <sched.h>
#include <sys/stat.h>

int main(int argc, char **argv)
{
    if (argc > 1) {
        CHECK(access("/proc", F_OK) < 0);
        spin(100);
        return passed();
    }
    static char image[4 << 20];
    mkdir("root", 0755);
    write_file("root/program", image, read_file(argv[0], image, sizeof image), 0755);
    if (chroot("root") && (unshare(CLONE_NEWUSER) || chroot("root")))
        skip("chroot needs root or user namespaces");
    CHECK(chdir("/") == 0 && execl("/program", "program", "again", NULL) == 0);
}
