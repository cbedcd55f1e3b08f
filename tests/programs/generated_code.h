/* A function small enough to generate: it returns a constant. */
#pragma once

#include "check.h"

enum {
    STUB_SIZE = 6,
    WARM_CALLS = 100,
};

static inline void write_stub(void *at, int value)
{
    uint8_t code[STUB_SIZE] = {0xb8, [5] = 0xc3}; /* mov $value,%eax; ret */
    memcpy(code + 1, &value, sizeof value);
    memcpy(at, code, sizeof code);
}

static inline int call_code(void *at)
{
    __asm__ volatile("" ::: "memory");
    return ((int (*)(void))at)();
}

/* Calls it often enough for a translator to link and cache all that it can. */
static inline bool returns(void *at, int value)
{
    for (int i = 0; i < WARM_CALLS; i++) {
        if (call_code(at) != value)
            return false;
    }
    return true;
}
