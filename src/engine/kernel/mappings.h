/* Tells the journal which files executable memory comes from. Needs the engine's lock. */
#pragma once

#include "engine/code/regions.h"

/* Completes a region that has just been mapped from `descriptor`. */
void mappings_describe_file(struct region *region, int descriptor, uint64_t offset);

/* These return a mapping's number. */
uint32_t mappings_add_vdso(uint64_t start, uint64_t size);
uint32_t mappings_move(uint32_t mapping, uint64_t distance);
