// Looks up random items of a large table. -DMENDED shrinks the table.
// build: gcc -O2 -g
#ifdef MENDED
#define BITS 10
#else
#define BITS 22
#endif
static volatile int table[1 << BITS];

__attribute__((noipa)) static long hot(void)
{
    long sum = 0;
    unsigned long state = 1;
    for (int i = 0; i < 500000; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        sum += table[state >> (64 - BITS)]; // fault
    }
    return sum;
}

int main(void)
{
    return (int)hot();
}
