// Nothing else in these programs does floating-point work, so `flops` shows exactly where theirs was charged.
#pragma once

#define FUNCTION __attribute__((noipa))

// Keeps the call before it from becoming a tail call.
#define STAY() __asm__ volatile("")

static inline __attribute__((always_inline)) void work(unsigned flops)
{
    double sum = 0;
    while (flops--)
        __asm__ volatile("addsd %0, %0" : "+x"(sum));
}
