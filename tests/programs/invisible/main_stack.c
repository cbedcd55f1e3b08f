// Checks that the main stack is where the C library thinks it is, and grows to megabytes.
// build: gcc -O2 -pthread
#include "check.h"

#include <pthread.h>

static long descend(long depth)
{
    volatile char frame[1024];
    frame[0] = 1;
    long below = depth ? descend(depth - 1) : 0;
    return below + frame[0];
}

int main(void)
{
    pthread_attr_t attributes;
    void *base;
    size_t size;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstack(&attributes, &base, &size) == 0 &&
          (size_t)((char *)&size - (char *)base) < size);
    CHECK(descend(4000) == 4001);
    return passed();
}
