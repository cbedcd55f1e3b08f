/* The last step in building a sampled profile. */
#pragma once

#include "profile/profile.h"

/* Puts sites and samples in order, and sums the samples into the costs of events, sites,
 * frames and threads. */
void tables_settle(struct profile *profile);
