/* Code that the compiler's own headers put into a program. Its user is what a reader wants to see. */
#pragma once

#include "profile/profile.h"

/* A pattern for how the suffixes of glibc's versions of a routine begin, as in __strlen_avx2. */
#define LIBC_VERSIONS "sse|ssse3|avx|evex|erms|fma"

/* As std::vector's growth. */
bool is_library_function(const struct profile *profile, uint32_t function);

/* The innermost of a location and the calls that it was inlined at that is not a library's; else itself. */
uint32_t own_location(const struct profile *profile, uint32_t location);
