// Two named threads that do different work, through a direct and an indirect call. The argument scales it.
// build: gcc -O1 -g -pthread
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

static volatile long sink;
static long rounds;

KEEP static void grind(long count)
{
    unsigned long value = 1;
    for (long i = 0; i < count; i++)
        value = value * 31 + (value >> 7); // </script><!-- in the source
    sink = (long)value;
}

KEEP static void polish(long count)
{
    unsigned long value = 1;
    for (long i = 1; i <= count; i++)
        value += ~0UL / (unsigned long)i;
    sink = (long)value;
}

static void (*volatile finish)(long) = polish;

KEEP static void *helper(void *unused)
{
    pthread_setname_np(pthread_self(), "helper");
    finish(rounds);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 100000;
    grind(2 * rounds);
    pthread_create(&thread, NULL, helper, NULL);
    return pthread_join(thread, NULL);
}
