/* Running out of memory. */
#pragma once

#include <stddef.h>

#define MEMORY_REMEDY "free some, raise 'ulimit -v', or record a shorter run"

/* From now on, memory or a thread that cannot be had ends the process with a message and `status`. */
void memory_exhaustion_exits_with(int status);

/* These end the process in that way, and need no memory. */
_Noreturn void memory_exhausted(void);
_Noreturn void memory_exhausted_for_thread(void);

/* Zeroed memory, or NULL: for a size that comes from a file, when the caller can say more or do without. */
void *memory_try_allocate(size_t count, size_t size);

/* For the allocator, after a failure. Returns only within memory_try_allocate. */
void memory_allocation_failed(void);
