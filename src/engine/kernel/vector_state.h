/* The floating-point and vector state, as the kernel lays it out in a signal frame. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Call when the program may have been granted more state, such as AMX's tiles. */
void vector_state_remeasure(void);

bool vector_state_is_extended(void);
uint32_t vector_state_size(void);

/* The area is in the program's memory, aligned to 64 bytes. Both fail on a bad one. */
bool vector_state_save(uint64_t area);
bool vector_state_load(uint64_t area);

/* The state that a signal handler starts with. */
void vector_state_reset(void);
