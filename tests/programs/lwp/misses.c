// Under --simulate, every load of a new cache line misses, and every seventh miss is sampled.
// build: gcc -O1
#include "lwp/lwp.h"

static struct record ring[256];
static char lines[700 * 64] __attribute__((aligned(64)));

/* Two loads of each of `count` lines, of which only the first misses. */
void touch(struct control *control, const char *from, long count);
extern const char missing_load[];
ASM_FUNCTION(touch, "llwpcb %rdi; 1: nop; missing_load: mov (%rsi), %al; mov 1(%rsi), %al; add $64, %rsi\n"
                    "dec %rdx; jnz 1b; llwpcb %rdx; ret");

int main(void)
{
    struct control control = {.size = sizeof ring, .ring = ring};
    sample_every(&control, 4, 7);
    touch(&control, lines, 699);
    if (!control.flags)
        return puts("unavailable") < 0;
    CHECK(written(&control) == 99 && control.events[3].counter == 0);
    for (size_t i = 0; i < written(&control); i++)
        CHECK(ring[i].event == 4 && ring[i].address == (uint64_t)missing_load);
    return passed();
}
