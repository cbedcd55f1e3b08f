// Branches on random bytes. -DMENDED gives it the same bytes in two runs.
// build: gcc -O2 -g -fno-if-conversion -fno-if-conversion2
enum {
    COUNT = 1 << 18
};
static unsigned char bytes[COUNT];

__attribute__((noipa)) static long hot(void)
{
    long sum = 0;
    for (int i = 0; i < COUNT; i++)
        if (bytes[i] >= 128) // fault
            sum = sum * 3 + bytes[i];
    return sum;
}

int main(void)
{
    unsigned long state = 1;
    for (int i = 0; i < COUNT; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        bytes[i] = state >> 56;
#ifdef MENDED
        bytes[i] = bytes[i] % 128 + (i < COUNT / 2 ? 0 : 128);
#endif
    }
    return hot() + hot() + hot() + hot() == 1;
}
