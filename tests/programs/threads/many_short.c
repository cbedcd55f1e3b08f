// Checks that 10,000 threads can come and go, and that memory does not follow their number.
// build: gcc -O2 -pthread
// instructions: spin=210000
#include "check.h"

#include <pthread.h>

static void *work(void *argument)
{
    spin(10);
    return argument;
}

static void run_threads(int count)
{
    for (int i = 0; i < count; i += 4) {
        pthread_t threads[4];
        for (int j = 0; j < 4; j++)
            CHECK(pthread_create(&threads[j], NULL, work, NULL) == 0);
        for (int j = 0; j < 4; j++)
            CHECK(pthread_join(threads[j], NULL) == 0);
    }
}

static long resident_bytes(void)
{
    char text[256];
    read_file("/proc/self/statm", text, sizeof text);
    return strtol(strchr(text, ' '), NULL, 10) * PAGE;
}

int main(void)
{
    run_threads(1000);
    long early = resident_bytes();
    run_threads(9000);
    CHECK(resident_bytes() - early < 16 << 20);
    return passed();
}
