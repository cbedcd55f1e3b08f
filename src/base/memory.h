/* Running out of memory. */
#pragma once

#define MEMORY_REMEDY "free some, raise 'ulimit -v', or record a shorter run"

/* From now on, memory or a thread that GLib cannot get ends the process with a message and `status`. */
void memory_exhaustion_exits_with(int status);
