/* Spreads independent jobs over the processors. */
#pragma once

#include <stddef.h>

/* Calls job(context, i) for each i below `count`, starting them in order, and waits for all. */
void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context);
