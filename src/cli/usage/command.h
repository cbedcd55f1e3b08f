/* A subcommand: how help describes it, and how it is run. */
#pragma once

#include "base/error.h"

struct command {
    const char *name;
    const char *summary;     /* its line in `reckon --help` */
    const char *operands;    /* what follows the options in its usage line */
    const char *description; /* a paragraph */
    const char *examples;    /* command lines, one a line */
    bool runs_program;       /* options end at the first operand, and failures are 125 to 127 */
    bool may_attach;         /* it can watch running processes instead, so the program is optional */
    bool joins_values;       /* it takes only --option=VALUE */

    /* argv[0] is the command's name. Returns the exit status, which a set *error overrides. */
    int (*main)(int argc, char **argv, GError **error);
};
