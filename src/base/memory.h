/* Running out of memory. */
#pragma once

#define MEMORY_REMEDY "free some, raise 'ulimit -v', or record a shorter run"

/* From now on, an allocation that GLib cannot make ends the process with a message and `status`. For main. */
void memory_exhaustion_exits_with(int status);
