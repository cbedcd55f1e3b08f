/* Starts the first engine, and explains why a command could not be started. */
#pragma once

#include "supervise/arena.h"
#include "supervise/run.h"

#include <signal.h>

/* The child gets `mask` as its signal mask. Returns its process id, or -1. */
pid_t launch_engine(const struct arena *arena, const struct engine_options *options, const sigset_t *mask,
                    GError **error);

void launch_explain_refusal(const char *command, const struct arena_report *report, enum native_reason reason,
                            GError **error);
