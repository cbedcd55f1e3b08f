// Burns CPU time under stacks of known shapes: stacks SHAPE MILLISECONDS.
// build: gcc -O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls -pthread
#define _GNU_SOURCE
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))

enum {
    TOUCHED_PAGES = 1000
};

static volatile unsigned sink;
static long duration_ms;

static inline __attribute__((always_inline)) void spin(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++)
        sink += i;
}

SEPARATE static int time_is_up(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000 >= duration_ms;
}

SEPARATE static void leaf(void)
{
    spin(20000);
}

SEPARATE static void light(void)
{
    leaf();
}

SEPARATE static void heavy(void)
{
    for (int i = 0; i < 3; i++)
        leaf();
}

SEPARATE static void shares(void)
{
    while (!time_is_up()) {
        light();
        heavy();
    }
}

SEPARATE static void descend(int depth, void (*bottom)(void))
{
    volatile char padding[200];
    padding[0] = (char)depth;
    if (depth)
        descend(depth - 1, bottom);
    else
        bottom();
    sink += (unsigned)padding[0];
}

SEPARATE static void deep(void)
{
    descend(2000, shares);
}

SEPARATE static void bounce(void)
{
    for (unsigned i = 0; !time_is_up(); i++)
        descend((int)(i * 7919 % 3000), heavy);
}

SEPARATE static void wide(void)
{
    volatile char untouched[1 << 20];
    untouched[0] = 1;
    shares();
    sink += (unsigned)untouched[0];
}

/* Both together make the compiler describe the frame with DWARF expressions. */
SEPARATE static void realigned(void)
{
    _Alignas(64) volatile char aligned[64];
    volatile char *variable = alloca(16 + sink % 2);
    aligned[0] = variable[0] = 1;
    shares();
    sink += (unsigned)(aligned[0] + variable[0]);
}

SEPARATE static void handler(int number)
{
    (void)number;
    shares();
}

SEPARATE static void signalled(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    raise(SIGUSR1);
}

SEPARATE static void clocks(void)
{
    struct timespec now;
    while (!time_is_up())
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

SEPARATE static void calls_kernel(void)
{
    while (!time_is_up())
        getppid();
}

SEPARATE static void faults(void)
{
    volatile char *pages = mmap(NULL, TOUCHED_PAGES * 4096UL, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, TOUCHED_PAGES * 4096UL, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < TOUCHED_PAGES; i++)
        pages[i * 4096] = 1;
}

SEPARATE static void *worker(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    shares();
    return unused;
}

SEPARATE static void family(void)
{
    if (fork() == 0) {
        shares();
        _exit(0);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    wait(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {{"shares", shares},       {"deep", deep},
                  {"bounce", bounce},       {"wide", wide},
                  {"realigned", realigned}, {"signalled", signalled},
                  {"clocks", clocks},       {"calls_kernel", calls_kernel},
                  {"faults", faults},       {"family", family}};
    for (size_t i = 0; argc == 3 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(shapes[i].name, argv[1]) == 0) {
            duration_ms = strtol(argv[2], NULL, 10);
            shapes[i].run();
            return 0;
        }
    }
    return 2;
}
