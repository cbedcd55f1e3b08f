/* Times two ways of summing a matrix, and saves them for `reckon report --by region -i regions.data`. */
#include <reckon/reckon.h>
#include <stdio.h>

enum {
    SIDE = 512
};

static volatile int matrix[SIDE][SIDE];

static long sum(const char *name, int by_columns)
{
    long total = 0;
    reckon_region_enter(name);
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            total += by_columns ? matrix[j][i] : matrix[i][j];
    reckon_region_leave();
    return total;
}

int main(void)
{
    struct reckon_profile *profile;
    int error = reckon_profile_open(NULL, &profile);
    for (int round = 0; round < 10 && !error; round++) {
        reckon_region_enter("sum");
        printf("%ld\n", sum("rows", 0) + sum("columns", 1));
        reckon_region_leave();
    }
    if (error || (error = reckon_profile_write(profile, "regions.data")))
        fprintf(stderr, "%s\n", reckon_error_message());
    reckon_profile_close(profile);
    return error != 0;
}
