// Measures its string on every trip. -DMENDED measures it once; -DSHORT_ONES adds many cheap calls elsewhere.
// build: gcc -O2 -g
#include <string.h>

static char text[20000];

__attribute__((noipa)) static void hot(char *string)
{
#ifdef MENDED
    for (size_t i = 0, length = strlen(string); i < length; i++)
#else
    for (size_t i = 0; i < strlen(string); i++) // fault
#endif
        string[i] ^= 1;
}

__attribute__((noipa)) static size_t measure(const char *string)
{
    return strlen(string) + 1;
}

int main(void)
{
    memset(text, 'b', sizeof text - 1);
    hot(text);
#ifdef SHORT_ONES
    for (int i = 0; i < 100000; i++)
        measure("");
#endif
    return measure("") != 1;
}
