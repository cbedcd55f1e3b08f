/* Finds costs that cannot be true, in a profile whose checksums and indices are sound. */
#pragma once

#include "profile/profile.h"

/* Fails if some table holds more of an event than the event's total. The profile is still safe to use. */
bool profile_check_balance(const struct profile *profile, GError **error);
