// Finds a maximum one element at a time. -DMENDED lets the compiler vectorise it.
// build: gcc -O2 -g
#ifdef MENDED
#pragma GCC optimize("O3")
#endif

static int values[1000];

__attribute__((noipa)) static int hot(const int *items, int count)
{
    int most = 0;
    for (int i = 0; i < count; i++)
        most = items[i] > most ? items[i] : most; // fault
    return most;
}

int main(void)
{
    for (int i = 0; i < 2000; i++)
        hot(values, 1000);
    return 0;
}
