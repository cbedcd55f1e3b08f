// Prints the descriptors that a program starts with, and checks that every other number is closed and usable.
// build: gcc -O2
#include "check.h"

#include <sys/resource.h>

int main(void)
{
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    int top = limit.rlim_cur < 70000 ? (int)limit.rlim_cur : 70000;
    printf("limit %lu\n", limit.rlim_cur);
    for (int file = 0; file < top; file++) {
        if (fcntl(file, F_GETFD) >= 0)
            printf("%d is open\n", file);
        else
            CHECK(close(file) < 0 && errno == EBADF && dup2(1, file) == file && close(file) == 0);
    }
    return passed();
}
