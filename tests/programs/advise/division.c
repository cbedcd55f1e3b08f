// Divides by a variable that never changes. -DMENDED makes it a constant.
// build: gcc -O2 -g
#ifndef SCALE
#define SCALE 1
#endif

__attribute__((noipa)) static unsigned long hot(unsigned long divisor)
{
#ifdef MENDED
    divisor = 1000003;
#endif
    unsigned long state = 1;
    for (long i = 0; i < 2000000L * SCALE; i++)
        state = (state * 31 + i) % divisor; // fault
    return state;
}

int main(void)
{
    return hot(1000003) == 0;
}
