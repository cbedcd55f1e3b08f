// Checks that one thread can replace the program, and then end it, while others are busy.
// build: gcc -O2 -pthread
// status: 5
// instructions: spin=4002
#include "check.h"

#include <pthread.h>

static char **arguments;

static void *keep_busy(void *argument)
{
    for (;;)
        getppid();
    return argument;
}

static void *finish(void *argument)
{
    spin(1000);
    if (!arguments[1])
        execl(arguments[0], arguments[0], "again", NULL);
    CHECK(arguments[1]);
    exit(passed() + 5);
    return argument;
}

int main(int argc, char **argv)
{
    (void)argc;
    arguments = argv;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, keep_busy, NULL) == 0);
    CHECK(pthread_create(&thread, NULL, finish, NULL) == 0);
    keep_busy(NULL);
}
