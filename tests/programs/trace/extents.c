// Runs masked AVX-512 instructions on a buffer. With an argument, it instead prints the first and last byte
// that each touches, as the processor shows by faulting when a page edge is moved through the operand.
// build: gcc -O1 -g -no-pie -march=skylake-avx512
// cpu: avx512f avx512vl avx512bw avx512dq avx512cd
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

#define INSTRUCTIONS(X)                                                                                      \
    X(bytes, "vmovdqu8 (%0), %%zmm0%{%%k1%}%{z%}")                                                           \
    X(words, "vmovdqu16 %%ymm0, (%0)%{%%k1%}")                                                               \
    X(scaled_displacement, "vmovdqu64 %%xmm17, 32(%0)%{%%k1%}")                                              \
    X(arithmetic, "vaddpd (%0), %%zmm1, %%zmm0%{%%k1%}")                                                     \
    X(fused, "vfmadd231ps (%0), %%ymm1, %%ymm0%{%%k1%}")                                                     \
    X(scalar, "vaddsd 8(%0), %%xmm1, %%xmm0%{%%k1%}")                                                        \
    X(scalar_store, "vmovss %%xmm0, 4(%0)%{%%k1%}")                                                          \
    X(comparison, "vpcmpeqb (%0), %%ymm1, %%k2%{%%k1%}")                                                     \
    X(test, "vptestmw (%0), %%zmm1, %%k2%{%%k1%}")                                                           \
    X(blend, "vpblendmd (%0), %%zmm1, %%zmm0%{%%k1%}")                                                       \
    X(widening, "vpmovzxbd (%0), %%zmm0%{%%k1%}")                                                            \
    X(conversion, "vcvtps2pd (%0), %%zmm0%{%%k1%}")                                                          \
    X(narrowing_load, "vcvtpd2ps (%0), %%ymm0%{%%k1%}")                                                      \
    X(narrowing_store, "vpmovqw %%zmm0, (%0)%{%%k1%}")                                                       \
    X(halves, "vcvtps2ph $0, %%zmm0, (%0)%{%%k1%}")                                                          \
    X(compress, "vcompresspd %%zmm0, 8(%0)%{%%k1%}")                                                         \
    X(expand, "vpexpandd 4(%0), %%zmm0%{%%k1%}")                                                             \
    X(embedded_broadcast, "vpaddd 4(%0)%{1to16%}, %%zmm1, %%zmm0%{%%k1%}")                                   \
    X(broadcast, "vpbroadcastq 8(%0), %%zmm0%{%%k1%}")                                                       \
    X(permutation, "vpermd (%0), %%zmm1, %%zmm0%{%%k1%}")                                                    \
    X(shuffle, "vpshufb (%0), %%zmm1, %%zmm0%{%%k1%}")                                                       \
    X(unpack, "vpunpckldq (%0), %%zmm1, %%zmm0%{%%k1%}")                                                     \
    X(insert, "vinserti32x4 $1, (%0), %%zmm1, %%zmm0%{%%k1%}")                                               \
    X(shift_count, "vpslld (%0), %%zmm1, %%zmm0%{%%k1%}")                                                    \
    X(shifted, "vpslld $3, (%0), %%zmm0%{%%k1%}")                                                            \
    X(multiply_add, "vpmaddwd (%0), %%zmm1, %%zmm0%{%%k1%}")                                                 \
    X(differences, "vdbpsadbw $0, (%0), %%zmm1, %%zmm0%{%%k1%}")                                             \
    X(gather_dd, "vpgatherdd 32(%0,%%zmm20,4), %%zmm0%{%%k1%}")                                              \
    X(gather_dq, "vgatherdpd 32(%0,%%ymm20,4), %%zmm0%{%%k1%}")                                              \
    X(gather_qd, "vpgatherqd 32(%0,%%xmm29,2), %%xmm0%{%%k1%}")                                              \
    X(scatter_dd, "vscatterdps %%ymm0, 32(%0,%%ymm20,4)%{%%k1%}")                                            \
    X(scatter_qq, "vpscatterqq %%zmm0, 32(%0,%%zmm29,4)%{%%k1%}")

enum {
    PAGE = 4096,
    REACH = 80
};

static const int32_t narrow_indices[16] = {3, -8, 0, 9, -1, 7, 2, -5, 4, 4, -7, 1, 8, -3, 6, 5};
static const int64_t wide_indices[8] = {5, -8, 9, 0, -2, 7, 1, -6};
static const uint64_t masks[] = {0, 1, 0x6, 0x58, 0x4200, 0x0000100080000000, UINT64_MAX};

#define DEFINE(name, text)                                                                                   \
    static void run_##name(const char *at, uint64_t mask)                                                    \
    {                                                                                                        \
        __asm__ volatile("vmovdqu32 %2, %%zmm20; vmovdqu64 %3, %%zmm29; kmovq %1, %%k1;" text                \
                         :                                                                                   \
                         : "r"(at), "r"(mask), "m"(narrow_indices), "m"(wide_indices)                        \
                         : "memory", "xmm0", "xmm20", "xmm29", "k1", "k2");                                  \
    }
INSTRUCTIONS(DEFINE)

#define ROW(name, text) {#name, run_##name},
static const struct instruction {
    const char *name;
    void (*run)(const char *at, uint64_t mask);
} instructions[] = {INSTRUCTIONS(ROW)};

char buffer[3 * PAGE] __attribute__((aligned(PAGE)));
static sigjmp_buf recovery;

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static int faults(const struct instruction *instruction, const char *at, uint64_t mask)
{
    if (sigsetjmp(recovery, 1))
        return 1;
    instruction->run(at, mask);
    return 0;
}

/* Only the middle page is accessible. */
static void print_extent(const struct instruction *instruction, uint64_t mask)
{
    int first = 0;
    int end = REACH;
    while (first < REACH && !faults(instruction, buffer + PAGE - first - 1, mask))
        first++;
    while (end > first && !faults(instruction, buffer + 2 * PAGE - end + 1, mask))
        end--;
    if (first < end)
        printf("%s %lx: %d to %d\n", instruction->name, mask, first, end);
    else
        printf("%s %lx: nothing\n", instruction->name, mask);
}

int main(int argc, char **argv)
{
    (void)argv;
    signal(SIGSEGV, recover);
    mprotect(buffer, PAGE, PROT_NONE);
    mprotect(buffer + 2 * PAGE, PAGE, PROT_NONE);
    for (size_t i = 0; i < sizeof instructions / sizeof *instructions; i++) {
        for (size_t m = 0; m < sizeof masks / sizeof *masks; m++) {
            if (argc > 1)
                print_extent(&instructions[i], masks[m]);
            else
                instructions[i].run(buffer + PAGE, masks[m]);
        }
    }
    return 0;
}
