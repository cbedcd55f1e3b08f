// Prints its effective user.
// build: gcc -O2
#include "check.h"

int main(void)
{
    printf("%d\n", geteuid());
}
