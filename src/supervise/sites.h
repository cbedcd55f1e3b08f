/* Turns the ledger's overlapping fragments into a profile's objects, code and per-instruction costs. */
#pragma once

#include "supervise/ledger.h"

/* The profile's first events are the exact ones. */
void sites_fill(const struct ledger *ledger, struct profile *profile);
