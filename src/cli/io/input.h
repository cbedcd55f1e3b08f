/* How every command reads a profile. */
#pragma once

#include "cli/usage/options.h"
#include "profile/profile.h"

/* Reads one of reckon's profiles or a perf.data file; "-" is standard input. Returns NULL on failure. */
struct profile *input_read(const char *path, GError **error);

/* For a command that takes its profile from -i, and no operands. */
bool input_refuse_operands(const struct command *command, char **operands, GError **error);
