/*
 * Turns a hot block's plan into x86-64 code, which is several times faster than interpreting it.
 *
 * The code handles only what changes little: cache hits that the directory finds, and branches that are
 * predicted with confidence. For all else it calls the model, so results never depend on what was compiled.
 */
#pragma once

#include "simulate/code_buffer.h"
#include "simulate/simulator.h"

/* Sets plan->code, if there is room. */
void compile(struct code_buffer *buffer, struct plan *plan, const struct simulator_options *options);
