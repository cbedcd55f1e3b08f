/* Writing to a descriptor that may be anything. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Writes everything, or sets errno.
 * A closed pipe or a limit on file sizes is an error, not a fatal signal. */
bool descriptor_write(int descriptor, const void *bytes, size_t size);
