// Checks that a program which limits its own address space can still allocate, start a thread and exec.
// build: gcc -O2 -pthread
#include "check.h"

#include <pthread.h>
#include <sys/resource.h>

static void *allocate(void *argument)
{
    CHECK(munmap(map_pages(65536, PROT_RW), 65536 * PAGE) == 0);
    CHECK(mmap(NULL, 2l << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    return argument;
}

int main(int argc, char **argv)
{
    struct rlimit limit = {1 << 30, 1 << 30};
    pthread_t thread;
    CHECK(argc > 1 || setrlimit(RLIMIT_AS, &limit) == 0);
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == 1 << 30);
    CHECK(pthread_create(&thread, NULL, allocate, NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(argc > 1 || execl(argv[0], argv[0], "again", NULL) == 0);
    return passed();
}
