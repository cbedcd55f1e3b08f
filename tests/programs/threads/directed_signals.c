// Checks that signals reach the thread they were sent to, from its first instruction to its last.
// build: gcc -O2 -pthread
// instructions: spin=2000100
#include "check.h"

#include <pthread.h>
#include <semaphore.h>

static __thread volatile int received;
static sem_t acknowledged;

static void acknowledge(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    received++;
    sem_post(&acknowledged);
}

static void *work(void *argument)
{
    spin(10000);
    while (received < 3)
        sched_yield();
    return argument;
}

int main(void)
{
    sem_init(&acknowledged, 0, 0);
    on_signal(SIGUSR1, acknowledge, 0);
    for (int i = 0; i < 100; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
        for (int j = 0; j < 3; j++)
            CHECK(pthread_kill(thread, SIGUSR1) == 0 && sem_wait(&acknowledged) == 0);
        CHECK(pthread_join(thread, NULL) == 0);
    }
    CHECK(received == 0);
    return passed();
}
