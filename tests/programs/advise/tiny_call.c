// Calls a one-line function in a loop. -DMENDED lets the compiler inline it.
// build: gcc -O2 -g
#ifndef MENDED
__attribute__((noipa))
#endif
static unsigned
hot(unsigned state, unsigned item)
{                             // fault
    return state * 31 + item; // fault
}

int main(void)
{
    unsigned state = 0;
    for (unsigned i = 0; i < 1000000; i++)
        state = hot(state, i);
    return state == 1;
}
