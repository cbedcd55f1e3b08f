/* How events are set up for sampling. */
#pragma once

#include "base/error.h"
#include "sample/plan.h"

/* The event that samples nothing, owns a ring, and records mappings, names, forks and exits. */
struct perf_event_attr tracking_attributes(const struct sample_plan *plan);

/* The ring that one of `cpus` should have, if so much memory may be locked. */
size_t wanted_ring_size(const struct sample_plan *plan, size_t cpus);

/* Fails for a rate that the kernel does not allow. */
bool sampling_attributes(const struct sample_plan *plan, const struct planned_event *event, size_t ring_size,
                         struct perf_event_attr *attr, GError **error);
