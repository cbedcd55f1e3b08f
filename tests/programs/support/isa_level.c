// Prints the features that the C library finds in cpuid, one a line.
// build: gcc -O2
#include "check.h"

#include <sys/platform/x86.h>

#define REPORT(feature) (CPU_FEATURE_PRESENT(feature) ? puts(#feature) : 0)

int main(void)
{
    REPORT(SSE4_2);
    REPORT(POPCNT);
    REPORT(AVX);
    REPORT(AVX2);
    REPORT(BMI2);
    REPORT(FMA);
    REPORT(AVX512F);
    REPORT(SHA);
}
