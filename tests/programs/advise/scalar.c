// Scales and adds arrays one element at a time. -DMENDED lets the compiler vectorise it.
// build: gcc -O2 -g
#ifdef MENDED
#pragma GCC optimize("O3")
#endif

enum {
    COUNT = 1000
};
static float xs[COUNT], ys[COUNT];

__attribute__((noipa)) static void hot(float *y, const float *x, float factor, int count)
{
    for (int i = 0; i < count; i++)
        y[i] += factor * x[i]; // fault
}

int main(void)
{
    for (int i = 0; i < 2000; i++)
        hot(ys, xs, 2, COUNT);
    return 0;
}
