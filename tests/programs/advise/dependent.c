// Scalar loops that no compiler could vectorise, each a large share of the run.
// build: gcc -O2 -g
enum {
    COUNT = 1000
};
static unsigned values[COUNT], table[256];
static char text[COUNT + 1];

__attribute__((noipa)) static void prefix_sums(unsigned *a, int count)
{
    for (int i = 1; i < count; i++)
        a[i] += a[i - 1];
}

__attribute__((noipa)) static void recurrence(unsigned *a, int count)
{
    for (int i = 3; i < count; i++)
        a[i] = a[i - 3] + 1;
}

__attribute__((noipa)) static unsigned hash(const char *bytes, int count)
{
    unsigned state = 0;
    for (int i = 0; i < count; i++)
        state = (state ^ bytes[i]) * 16777619;
    return state;
}

__attribute__((noipa)) static void histogram(const char *bytes, int count)
{
    for (int i = 0; i < count; i++)
        table[bytes[i] & 255]++;
}

__attribute__((noipa)) static int sum_to_end(const char *bytes)
{
    int sum = 0;
    while (*bytes)
        sum += *bytes++;
    return sum;
}

int main(void)
{
    __builtin_memset(text, 'a', COUNT);
    for (int i = 0; i < 500; i++) {
        prefix_sums(values, COUNT);
        sum_to_end(text);
        recurrence(table, 256);
        recurrence(table, 256);
        hash(text, COUNT);
        histogram(text, COUNT);
    }
    return 0;
}
