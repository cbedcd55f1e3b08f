// Threads that share one line falsely and another truly, and that write a third one after the other.
// build: gcc -O1 -g -pthread
#include <pthread.h>
#include <stdint.h>

enum {
    THREADS = 3,
    ROUNDS = 200000
};

static _Alignas(64) volatile int64_t adjacent[8];
static _Alignas(64) volatile int64_t padded[THREADS][8];
static _Alignas(64) volatile int64_t common[8];
static _Alignas(64) volatile int64_t in_turn[8];
static pthread_barrier_t started;

static void *together(void *argument)
{
    intptr_t index = (intptr_t)argument;
    pthread_barrier_wait(&started);
    for (int i = 0; i < ROUNDS; i++) {
        adjacent[index]++; // the culprit
        padded[index][0]++;
        common[0]++;
    }
    return NULL;
}

static void *alone(void *argument)
{
    for (int i = 0; i < ROUNDS; i++)
        in_turn[(intptr_t)argument]++;
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&started, NULL, THREADS);
    for (intptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, together, (void *)i);
    for (intptr_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (intptr_t i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, alone, (void *)i);
        pthread_join(threads[i], NULL);
    }
    return 0;
}
