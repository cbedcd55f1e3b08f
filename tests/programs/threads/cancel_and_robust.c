// Checks cancellation of a blocked and of a spinning thread, and a robust mutex whose owner exits.
// build: gcc -O2 -pthread
#include "check.h"

#include <pthread.h>
#include <semaphore.h>

static pthread_mutex_t mutex;
static sem_t started;

static void *hold_and_wait(void *spinning)
{
    CHECK(pthread_mutex_lock(&mutex) == 0);
    sem_post(&started);
    pthread_setcanceltype(spinning ? PTHREAD_CANCEL_ASYNCHRONOUS : PTHREAD_CANCEL_DEFERRED, NULL);
    for (;;) {
        if (!spinning)
            pause();
    }
    return NULL;
}

int main(void)
{
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &robust);
    sem_init(&started, 0, 0);
    for (long i = 0; i < 10; i++) {
        pthread_t thread;
        void *result;
        CHECK(pthread_create(&thread, NULL, hold_and_wait, (void *)(i % 2)) == 0 && sem_wait(&started) == 0);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 &&
              result == PTHREAD_CANCELED);
        CHECK(pthread_mutex_lock(&mutex) == EOWNERDEAD && pthread_mutex_consistent(&mutex) == 0);
        pthread_mutex_unlock(&mutex);
    }
    return passed();
}
