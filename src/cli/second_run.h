/* `run --twice`: time and hardware events from a native run after the exact one. */
#pragma once

#include "cli/collection.h"
#include "sample/plan.h"

/* Fails, before anything has run, if the second run could not be sampled. */
bool second_run_plan(struct sample_plan *plan, const struct engine_flags *flags, char **command,
                     GError **error);

/* `input_position` is where standard input was before the first run. A failure becomes a notice. */
void second_run_add(const struct sample_plan *plan, off_t input_position, struct profile *exact);
