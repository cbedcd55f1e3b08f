// Loops whose entries and trip counts are known from the source.
// build: gcc -O1 -g -static
#define KEEP __attribute__((noinline))

static volatile int rows = 7, columns = 300, steps = 96;
static volatile long sink;

static inline long square(long value)
{
    return value * value;
}

KEEP static void nested(int height, int width)
{
    for (int row = 0; row < height; row++)
        for (int column = 0; column < width; column++)
            sink += square(row + column);
}

KEEP static void dispatch(int count)
{
    for (int step = 0; step < count; step++) {
        switch (step % 8) {
        case 0:
            sink += 3;
            break;
        case 1:
            sink *= 5;
            break;
        case 2:
            sink ^= 9;
            break;
        case 3:
            sink -= step;
            break;
        case 4:
            sink >>= 1;
            break;
        case 5:
            sink |= 64;
            break;
        default:
            break;
        }
    }
}

int main(void)
{
    nested(rows, columns);
    dispatch(steps);
    dispatch(steps);
    return 0;
}
