// After a byte or the end of its input, writes a variable 1,000 times in each of two threads and a child.
// build: gcc -O2 -no-pie -pthread
#include "check.h"

#include <pthread.h>
#include <sys/wait.h>

volatile long watched;
static pthread_barrier_t start;

static void *write_often(void *barrier)
{
    if (barrier)
        pthread_barrier_wait(barrier);
    for (int i = 0; i < 1000; i++)
        watched = i;
    return NULL;
}

int main(void)
{
    pthread_t thread;
    char byte;
    CHECK(pthread_barrier_init(&start, NULL, 2) == 0);
    CHECK(pthread_create(&thread, NULL, write_often, &start) == 0);
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6 && read(STDIN_FILENO, &byte, 1) >= 0);
    write_often(&start);
    CHECK(pthread_join(thread, NULL) == 0);
    if (fork() == 0) {
        write_often(NULL);
        _exit(0);
    }
    CHECK(wait(NULL) > 0);
}
