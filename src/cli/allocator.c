/*
 * Stands in front of the allocator for the whole process, so that no library sees an allocation fail.
 * Left to themselves, libelf and libdw drop names and lines or exit with status 1, jansson drops values,
 * and GLib recurses without end while it formats its complaint. AddressSanitizer has its own allocator.
 */
#include "base/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#ifndef RECKON_SANITIZE

/* Not always glibc's: an allocator preloaded for the program serves reckon too, and frees what these give. */
static __typeof__(malloc) *next_malloc;
static __typeof__(calloc) *next_calloc;
static __typeof__(realloc) *next_realloc;
static __typeof__(posix_memalign) *next_posix_memalign;

/* Libraries allocate before any constructor of ours runs, and so before there is a second thread. */
static void find_allocator(void)
{
    if (next_malloc)
        return;
    *(void **)&next_malloc = dlsym(RTLD_NEXT, "malloc");
    *(void **)&next_calloc = dlsym(RTLD_NEXT, "calloc");
    *(void **)&next_realloc = dlsym(RTLD_NEXT, "realloc");
    *(void **)&next_posix_memalign = dlsym(RTLD_NEXT, "posix_memalign");
}

static void *checked(void *memory)
{
    if (!memory)
        memory_allocation_failed();
    return memory;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *malloc(size_t size)
{
    find_allocator();
    return checked(next_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    find_allocator();
    return checked(next_calloc(count, size));
}

void *realloc(void *old, size_t size)
{
    find_allocator();
    void *memory = next_realloc(old, size);
    return size ? checked(memory) : memory;
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    find_allocator();
    int failure = next_posix_memalign(memory, alignment, size);
    if (failure == ENOMEM)
        memory_allocation_failed();
    return failure;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#endif
