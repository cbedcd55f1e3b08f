/* A subcommand. Each has a file of its own and a row in the table in main.c. */
#pragma once

#include "base/error.h"

#define DEFAULT_PROFILE "reckon.data"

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

extern const struct command advise_command;
extern const struct command annotate_command;
extern const struct command config_command;
extern const struct command diff_command;
extern const struct command doctor_command;
extern const struct command events_command;
extern const struct command export_command;
extern const struct command merge_command;
extern const struct command record_command;
extern const struct command report_command;
extern const struct command run_command;
extern const struct command stat_command;
extern const struct command trace_command;
extern const struct command view_command;
extern const struct command valgrind_command;
