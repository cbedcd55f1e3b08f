/* Walks up a sampled user stack, by unwind rules where there are any and by frame pointers elsewhere. */
#pragma once

#include "records/layout.h"
#include "records/modules.h"
#include "unwind/step.h"

struct activation {
    struct place *place;
    uint64_t stack_pointer;
};

struct walk {
    struct modules *modules;
    struct process *process;
    struct unwind_machine machine;
    ARRAY(struct activation) found; /* innermost first; the machine is at the last */
};

/* Finds the innermost activation. False when the sample lacks registers, or they point at no code. */
bool walk_begin(struct walk *walk, struct process *process, const struct sample_record *sample,
                const struct perf_event_attr *attr);

/* Goes as far as it can, and says why it stopped. After UNWIND_CUT it can go on with more memory. */
enum unwind_outcome walk_on(struct walk *walk);
