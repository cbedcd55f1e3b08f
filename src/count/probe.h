/* Whether an event really counts here. Some hypervisors offer counters that open, and stay at zero. */
#pragma once

#include "events/event.h"

/* Returns why it does not count, or NULL. The caller frees it. */
char *probe_event(const struct event *event);

/* The same for the hardware counters as a whole. The answer is kept, and is not to be freed. */
const char *probe_hardware(void);
