// Prints the arguments and name that an interpreter gets from scripts, one of which interprets the other.
// build: gcc -O2
// instructions: spin=402
#include "check.h"

#include <sys/auxv.h>
#include <sys/prctl.h>

static void run_inner(void)
{
    execl("./inner", "ignored", "first", NULL);
}

static void run_outer(void)
{
    execl("./outer", "ignored", "second", NULL);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        char name[16];
        CHECK(prctl(PR_GET_NAME, name) == 0);
        printf("%s, from %s:", name, (char *)getauxval(AT_EXECFN));
        for (int i = 0; i < argc; i++)
            printf(" [%s]", argv[i]);
        spin(100);
        return puts("") < 0 ? 1 : 7;
    }
    static const char inner[] = "#! ./interpreter \tone  argument \nunread\n", outer[] = "#!./inner";
    unlink("interpreter");
    CHECK(symlink(argv[0], "interpreter") == 0);
    write_file("inner", inner, strlen(inner), 0755);
    write_file("outer", outer, strlen(outer), 0755);
    CHECK(status_in_child(run_inner) == 7 && status_in_child(run_outer) == 7);
    return passed();
}
