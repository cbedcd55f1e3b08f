// Two threads count in neighbouring variables. -DMENDED puts a cache line between them.
// build: gcc -O2 -g -pthread
#include <pthread.h>

static _Alignas(64) struct {
    volatile long value;
#ifdef MENDED
    char padding[56];
#endif
} counters[2];
static pthread_barrier_t barrier;

__attribute__((noipa)) static void *hot(void *index)
{
    for (int round = 0; round < 40; round++) {
        pthread_barrier_wait(&barrier); // so that they overlap on a busy machine too
        for (int i = 0; i < 50000; i++)
            counters[(long)index].value++; // fault
    }
    return NULL;
}

int main(void)
{
    pthread_t other;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&other, NULL, hot, (void *)1);
    hot(NULL);
    return pthread_join(other, NULL);
}
