// Two stages. The tests edit this text to make the next commit.
// build: gcc -O1 -g
static volatile long sink;

__attribute__((noipa)) static void parse(void)
{
    for (long i = 0; i < 1000000; i++)
        sink = i;
}

__attribute__((noipa)) static void check(void)
{
    for (long i = 0; i < 1000; i++)
        sink = -i;
}

int main(void)
{
    parse();
    check();
    return 0;
}
