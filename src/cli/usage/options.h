/* Reads a command's options. Its help, manual page and completion come from the same table. */
#pragma once

#include "cli/usage/command.h"

#include <stddef.h>

/* Exactly one destination is set. A table of these ends with a zeroed row. */
struct option_spec {
    const char *name;
    char letter;          /* or zero */
    const char *argument; /* its name in the help; NULL for a flag */
    const char *help;
    bool *flag;
    const char **text;
    char **list; /* repeats are joined with commas; the caller frees it */
    size_t *number;
    const char *choices; /* for completion: every value that it takes, between bars */
};

/*
 * Returns the operands, NULL-terminated. Returns NULL when the command has nothing more to do: either
 * *error is set, or the help was asked for and printed. In a command that runs a program, the value of -o
 * has its %p, %h and %r replaced.
 */
char **options_parse(const struct command *command, const struct option_spec *specs, int argc, char **argv,
                     GError **error);

/* Fails when there are more than `most` operands. */
bool options_limit_operands(const struct command *command, char **operands, size_t most, GError **error);

/* For a command that takes its profile from -i, and no operands. */
bool options_refuse_operands(const struct command *command, char **operands, GError **error);
