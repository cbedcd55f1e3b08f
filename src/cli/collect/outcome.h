/* Turns what a run of `stat` left behind into totals, each with its source. Private to this folder. */
#pragma once

#include "cli/collect/counting.h"

#include <sys/resource.h>

#define UNDER_ENGINE "under the engine"

/* What a run, or an interval of it, has to offer. */
struct outcome {
    const struct counters *counters;
    bool since_start;
    uint64_t elapsed_ns;
    const struct profile *profile; /* the engine's */
    const struct rusage *usage;    /* of a native command that has ended */
};

struct totals outcome_totals(struct counting *counting, const struct outcome *outcome);
