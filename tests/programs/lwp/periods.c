// Prints the address of every instruction of a workload by single-stepping it, or LWP's samples of it.
// build: gcc -O1 -static -no-pie
//
// Usage: periods step | periods EVENT PERIOD FILTERS FIRST LAST
#include "lwp/lwp.h"

enum {
    MOST = 1 << 16
};

static struct record ring[MOST];
static size_t steps;
static volatile long sink;

__attribute__((noinline)) static long fibonacci(long n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static long twice(long n)
{
    return 2 * n;
}

void workload(void);
void workload(void)
{
    static long (*volatile const functions[])(long) = {fibonacci, twice};
    static char text[40];
    for (long i = 0; i < 60; i++) {
        sink = functions[i % 2](i % 7);
        void *to = text;
        long count = i % 5;
        __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(0) : "memory");
        __asm__ volatile("mov $3, %%ecx; 1: nop; loop 1b; lea 2f(%%rip), %%r11; jmp *%%r11; ud2; 2:"
                         :
                         :
                         : "rcx", "r11");
    }
    __asm__ volatile("xor %%eax, %%eax; cpuid" : : : "rax", "rbx", "rcx", "rdx");
    /* Names a restartable sequence without entering it. */
    __asm__ volatile("lea 3f(%%rip), %%rax; nop; jmp 4f; 1: nop; ud1 0x53053053(%%rip), %%edi; 2: nop; 4:\n"
                     ".pushsection .data; .balign 32; 3: .quad 0, 1b, 1, 2b; .popsection"
                     :
                     :
                     : "rax");
    __asm__ volatile(".rept 700; nop; .endr");
}

/* Sampled or stepped, it runs the same instructions from the jump to `begin` until the jump before `end`. */
void measure(struct control *control, long flags);
ASM_FUNCTION(measure, "test %rdi, %rdi; jz 1f; llwpcb %rdi; jmp begin\n"
                      "1: pushf; or %rsi, (%rsp); popf; jmp begin\n"
                      "begin: push %rdi; call workload; pop %rdi; test %rdi, %rdi; jz 2f\n"
                      "end: xor %eax, %eax; llwpcb %rax; ret\n"
                      "2: pushf; andl $~0x100, (%rsp); popf; ret");

static void on_step(int number, siginfo_t *info, void *context)
{
    uint64_t pc = SAVED(context, RIP);
    bool repeats = steps && ring[steps - 1].address == pc;
    if (number == info->si_signo && !repeats)
        ring[steps++].address = pc;
}

int main(int argc, char **argv)
{
    if (argc == 2) {
        on_signal(SIGTRAP, on_step, 0);
        measure(NULL, 0x100);
    } else {
        struct control control = {.size = sizeof ring,
                                  .ring = ring,
                                  .filters = strtoul(argv[3], NULL, 0),
                                  .first = strtoul(argv[4], NULL, 0),
                                  .last = strtoul(argv[5], NULL, 0)};
        sample_every(&control, (int)strtol(argv[1], NULL, 0), (int)strtol(argv[2], NULL, 0));
        measure(&control, 0);
        steps = written(&control);
    }
    for (size_t i = 0; i < steps; i++)
        printf("%lu %u %lu\n", ring[i].address, ring[i].flags, ring[i].data2);
    return 0;
}
