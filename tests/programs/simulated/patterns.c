// Functions whose misses and strides are known from their shape.
// build: gcc -O1 -g -fno-inline -fno-if-conversion -fno-if-conversion2
#include <stdint.h>

enum {
    SIDE = 512,
    ROUNDS = 200000,
    PERIOD = 100,
};

static volatile int64_t matrix[SIDE][SIDE] __attribute__((aligned(4096)));
static volatile int64_t sink;
static uint8_t outcomes[PERIOD];
static uint64_t state = 1;

static uint32_t draw(void)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33);
}

static void by_rows(void)
{
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            sink = matrix[row][column];
}

static void by_columns(void)
{
    for (int column = 0; column < SIDE; column++)
        for (int row = SIDE - 1; row >= 0; row--)
            sink = matrix[row][column];
}

static void at_random(void)
{
    for (int i = 0; i < ROUNDS; i++)
        sink = matrix[draw() % SIDE][draw() % SIDE];
}

static void coin_flips(void)
{
    for (int i = 0; i < ROUNDS; i++)
        if (draw() & 1)
            sink = i;
}

static void periodic(void)
{
    for (int i = 0; i < ROUNDS; i++)
        if (outcomes[i % PERIOD])
            sink = i;
}

int main(void)
{
    for (int i = 0; i < PERIOD; i++)
        outcomes[i] = draw() & 1;
    by_rows();
    by_columns();
    at_random();
    coin_flips();
    periodic();
    return 0;
}
