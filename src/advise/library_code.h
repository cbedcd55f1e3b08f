/* Code that the compiler's own headers put into a program. A finding is of more use at its user. */
#pragma once

#include "profile/profile.h"

/* As std::vector's growth. */
bool is_library_function(const struct profile *profile, uint32_t function);

/* The innermost of a location and the calls that it was inlined at that is not a library's; else itself. */
uint32_t own_location(const struct profile *profile, uint32_t location);
