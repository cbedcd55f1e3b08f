// Checks that eight named threads running the same code at once lose no count.
// build: gcc -O2 -pthread
// instructions: spin=7200800
#include "check.h"

#include <pthread.h>

enum {
    THREADS = 8
};
static pthread_barrier_t start;

static void *work(void *argument)
{
    char name[16];
    snprintf(name, sizeof name, "worker-%d", (int)(long)argument);
    CHECK(pthread_setname_np(pthread_self(), name) == 0);
    pthread_barrier_wait(&start);
    for (int i = 0; i < 100; i++)
        spin(1000 * (long)argument);
    return argument;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (long i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)(i + 1)) == 0);
    for (long i = 0; i < THREADS; i++) {
        void *result;
        CHECK(pthread_join(threads[i], &result) == 0 && (long)result == i + 1);
    }
    return passed();
}
