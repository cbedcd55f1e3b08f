// Checks coroutines that switch stacks in the middle of calls, and a longjmp out of one.
// build: gcc -O2
// instructions: spin=21000
#include "check.h"

#include <setjmp.h>

static ucontext_t consumer, producer;
static jmp_buf finished;
static volatile long value, sum;

static void produce(void)
{
    for (value = 1; value <= 1000; value++) {
        spin(10);
        CHECK(swapcontext(&producer, &consumer) == 0);
    }
    longjmp(finished, 1);
}

int main(void)
{
    static char stack[1 << 16];
    CHECK(getcontext(&producer) == 0);
    producer.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&producer, produce, 0);
    if (!setjmp(finished)) {
        while (swapcontext(&consumer, &producer) == 0)
            sum += value;
    }
    CHECK(sum == 500500);
    return passed();
}
