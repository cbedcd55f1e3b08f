// Linked into another test program, it samples every instruction of that program's first thread.
// build: gcc -c
#include <stdint.h>

static char ring[1024];
static struct {
    uint32_t flags, size;
    char *ring;
    char rest[160];
} control = {.flags = 1u << 29 | 1u << 2, .size = sizeof ring, .ring = ring};

__attribute__((constructor)) static void start_sampling(void)
{
    __asm__ volatile("llwpcb %0" : : "r"(&control) : "memory");
}
