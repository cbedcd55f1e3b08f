// A little of everything that a profile holds, in as little code as possible. An argument multiplies the work.
// build: musl-gcc -O2 -g -static -pthread
#include <pthread.h>
#include <stdlib.h>

#define KEEP __attribute__((noipa))

static _Alignas(64) volatile long counters[2];
static volatile char table[1 << 20];
static pthread_barrier_t barrier;
static long scale;

static inline long square(long value)
{
    return value * value;
}

KEEP static long walk(long depth) // NOLINT(misc-no-recursion)
{
    long sum = 0;
    for (long i = 0; i < scale; i++)
        sum += square(table[i * 256 % sizeof table]) / (depth + 1);
    return depth ? sum ^ walk(depth - 1) : sum;
}

KEEP static void *count(void *index)
{
    for (int round = 0; round < 4; round++) {
        pthread_barrier_wait(&barrier);
        for (long i = 0; i < scale; i++)
            counters[(long)index]++;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    scale = argc > 1 ? strtol(argv[1], NULL, 10) : 2;
    pthread_t other;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&other, NULL, count, (void *)1);
    count(NULL);
    return pthread_join(other, NULL) + (int)walk(2);
}
