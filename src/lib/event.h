/* From an event's name to the best way of counting it here. */
#pragma once

#include <linux/perf_event.h>
#include <reckon/reckon.h>
#include <stdbool.h>

/* The thread's clock and usage need no permission, which perf_event_open often does. */
enum event_method {
    METHOD_PERF,
    METHOD_ENGINE,
    METHOD_THREAD_CLOCK,
    METHOD_PAGE_FAULTS,
    METHOD_CONTEXT_SWITCHES,
    METHOD_TSC,
};

struct event {
    enum event_method method;
    enum reckon_source source;
    bool can_interrupt; /* in user mode, as samples and budgets need */
    uint32_t type;
    uint64_t config; /* or the engine's number for it */
    uint64_t config1;
};

int event_find(const char *name, struct event *event);

/* Counts the calling thread, in user mode if the event happens there. Returns a descriptor or a failure. */
int event_open_perf(const char *name, const struct event *event, struct perf_event_attr attributes);
