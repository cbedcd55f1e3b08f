// Runs a million iterations, then ends in the way that its argument names.
// build: gcc -O2
#include "check.h"

static volatile bool interrupted;

static void note(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    interrupted = true;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    const char *way = argv[1];
    spin(1000000);
    if (!strcmp(way, "crash"))
        *(volatile char *)map_pages(1, PROT_NONE) = 1;
    if (!strcmp(way, "abort"))
        abort();
    if (!strcmp(way, "kill"))
        raise(SIGKILL);
    if (!strcmp(way, "catch"))
        on_signal(SIGINT, note, 0);

    dprintf(STDOUT_FILENO, "%d\n", getpid());
    while (!interrupted)
        continue;
    return 3;
}
