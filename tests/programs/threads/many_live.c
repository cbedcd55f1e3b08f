// Checks that 1,000 threads can be alive at once.
// build: gcc -O2 -pthread
// instructions: spin=201000
#include "check.h"

#include <pthread.h>

enum {
    THREADS = 1000
};
static pthread_barrier_t all_alive;

static void *work(void *argument)
{
    spin(100);
    pthread_barrier_wait(&all_alive);
    return argument;
}

int main(void)
{
    static pthread_t threads[THREADS];
    pthread_attr_t small;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 16 * PAGE) == 0);
    pthread_barrier_init(&all_alive, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], &small, work, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    return passed();
}
