// Usage: scale THREADS ROUNDS
// Each of the threads, which are all alive at once, calls every function of the generated functions.c.
#include <pthread.h>
#include <stdlib.h>

extern long (*const functions[])(long);

static pthread_barrier_t barrier;
static long rounds;

static void *work(void *unused)
{
    pthread_barrier_wait(&barrier);
    long value = 1;
    for (long round = 0; round < rounds; round++)
        for (long (*const *function)(long) = functions; *function; function++)
            value = (*function)(value);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long count = strtol(argv[1], NULL, 10);
    rounds = strtol(argv[2], NULL, 10);
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_barrier_init(&barrier, NULL, count);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            return 1;
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return 0;
}
