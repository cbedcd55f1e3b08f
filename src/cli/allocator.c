/*
 * Stands in front of glibc's allocator for the whole process, so that no library sees an allocation fail.
 * Left to themselves, libelf and libdw drop names and lines or exit with status 1, jansson drops values,
 * and GLib recurses without end while it formats its complaint. AddressSanitizer has its own allocator.
 */
#include "base/memory.h"

#include <stdlib.h>

#if defined(__GLIBC__) && !defined(RECKON_SANITIZE)

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static void *checked(void *memory)
{
    if (!memory)
        memory_allocation_failed();
    return memory;
}

void *malloc(size_t size)
{
    return checked(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return checked(__libc_calloc(count, size));
}

void *realloc(void *old, size_t size)
{
    void *memory = __libc_realloc(old, size);
    return size ? checked(memory) : memory;
}
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */

#endif
