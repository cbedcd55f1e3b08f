/* For a collector that has taken costs away again. */
#pragma once

#include "profile/profile.h"

/* Removes the sites that cost nothing and that no table refers to, and renumbers the rest. */
void profile_drop_idle_sites(struct profile *profile);
