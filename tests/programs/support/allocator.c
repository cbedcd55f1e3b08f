// An allocator to preload, which refuses to free what it did not give out.
// build: gcc -O2 -shared -fPIC -fno-builtin
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    HEADER = 16
};

static _Alignas(HEADER) char heap[1 << 30];
static atomic_size_t used;

void *malloc(size_t size)
{
    char *memory = heap + atomic_fetch_add(&used, (size / HEADER + 2) * HEADER) + HEADER;
    memcpy(memory - HEADER, &size, sizeof size);
    return memory;
}

void free(void *memory)
{
    if (memory && (size_t)((char *)memory - heap) >= sizeof heap)
        __builtin_trap();
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    size_t old_size = 0;
    if (!old)
        return malloc(size);
    free(old);
    memcpy(&old_size, (char *)old - HEADER, sizeof old_size);
    return memcpy(malloc(size), old, old_size < size ? old_size : size);
}

int posix_memalign(void **result, size_t alignment, size_t size)
{
    char *memory = malloc(size + alignment);
    memory += -(uintptr_t)memory % alignment;
    memcpy(memory - HEADER, &size, sizeof size);
    *result = memory;
    return 0;
}
