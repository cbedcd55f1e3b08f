/* What the scripts of completion/ read: fields between tabs, with "-" for an empty one. */
#include "cli/usage/help_format.h"

static const char *field(const char *text)
{
    return text && *text ? text : "-";
}

/* Each line: name, summary. */
static void put_overview(struct page *page, const struct command *const *commands)
{
    for (const struct command *const *command = commands; *command; command++)
        g_string_append_printf(page->text, "%s\t%s\n", (*command)->name, (*command)->summary);
}

/* Each line: a spelling, its argument, that one's choices, help. The last line is for the operands. */
static void put_command(struct page *page, const struct command *command, const struct option_spec *specs)
{
    for (const struct option_spec *spec = specs; spec->name; spec++) {
        g_autofree char *rest =
            g_strjoin("\t", field(spec->argument), field(spec->choices), spec->help, NULL);
        if (spec->letter)
            g_string_append_printf(page->text, "-%c\t%s\n", spec->letter, rest);
        g_string_append_printf(page->text, "--%s%s\t%s\n", spec->name,
                               spec->argument && command->joins_values ? "=" : "", rest);
    }
    g_string_append_printf(page->text, "operands\t%s\t-\t%s\n", field(command->operands), command->summary);
}

const struct help_format help_as_table = {put_overview, put_command};
