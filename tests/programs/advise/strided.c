// Sums a matrix by columns. -DMENDED sums it by rows.
// build: gcc -O2 -g -fno-tree-vectorize
#include <string.h>

enum {
    SIDE = 1024
};
static long matrix[SIDE][SIDE];

__attribute__((noipa)) static long hot(void)
{
    long sum = 0;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
#ifdef MENDED
            sum = sum * 3 + matrix[i][j];
#else
            sum = sum * 3 + matrix[j][i]; // fault
#endif
    return sum;
}

int main(void)
{
    memset(matrix, 1, sizeof matrix);
    return hot() + hot() + hot() == 1;
}
