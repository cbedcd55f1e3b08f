/* Describes reckon and its commands from their own tables: as --help, as manual pages, and for the shells. */
#pragma once

#include "cli/usage/options.h"

/* Every command has it, beside those of its table. */
extern const struct option_spec help_option;

/* `format` is what followed "--help=": NULL for text, "man" or "table". `commands` ends with NULL. */
bool help_print_overview(int descriptor, const struct command *const *commands, const char *format,
                         GError **error);
bool help_print_command(const struct command *command, const struct option_spec *specs, const char *format,
                        GError **error);
