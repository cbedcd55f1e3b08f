/* Manual pages, in the macros of man(7). */
#include "cli/usage/help_format.h"

#include <string.h>

/* Minus signs and quotes stay those that a shell takes, and no line of `text` can be a request. */
static void put_escaped(GString *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == '.' && out->str[out->len - 1] == '\n')
            g_string_append(out, "\\&");
        const char *escape = *at == '-' ? "\\-" : *at == '\\' ? "\\e" : *at == '\'' ? "\\(aq" : NULL;
        g_string_append_len(out, escape ? escape : at, escape ? (gssize)strlen(escape) : 1);
    }
}

static void put_between(GString *out, const char *before, const char *text, const char *after)
{
    g_string_append(out, before);
    put_escaped(out, text);
    g_string_append(out, after);
}

static void put_heading(GString *out, const char *name, const char *summary)
{
    g_autofree char *title = g_ascii_strup(name, -1);
    g_string_append_printf(out, ".TH %s 1 \"\" \"reckon " RECKON_VERSION "\"\n.nh\n.ad l\n", title);
    put_between(out, ".SH NAME\n", name, " \\- ");
    put_between(out, "", summary, "\n.SH SYNOPSIS\n");
}

static void put_examples(GString *out, const char *examples)
{
    put_between(out, ".SH EXAMPLES\n.EX\n", examples, "\n.EE\n");
}

static void put_overview(struct page *page, const struct command *const *commands)
{
    GString *out = page->text;
    put_heading(out, "reckon", RECKON_DESCRIPTION);
    g_string_append(out,
                    ".B reckon\nCOMMAND [OPTIONS] [ARGUMENTS]\n.br\n.B reckon\n\\-\\-help | \\-\\-version\n");
    put_between(out, ".SH DESCRIPTION\n", RECKON_PURPOSE, "\n");
    g_string_append(out, "It runs an unmodified program under its own binary translator, or samples it, and "
                         "names the source of every figure.\n.SH COMMANDS\n");
    for (const struct command *const *command = commands; *command; command++) {
        put_between(out, ".TP\n.BR reckon\\-", (*command)->name, " (1)\n");
        put_between(out, "", (*command)->summary, "\n");
    }
    put_examples(out, RECKON_EXAMPLE "\nreckon report --by line");
    g_string_append(out,
                    ".SH SEE ALSO\n.BR libreckon (3),\n"
                    "and the whole manual in share/doc/reckon, under the prefix that holds this page.\n");
}

static void put_option(GString *out, const struct command *command, const struct option_spec *spec)
{
    g_string_append(out, ".TP\n");
    if (spec->letter)
        g_string_append_printf(out, "\\fB\\-%c\\fR, ", spec->letter);
    put_between(out, "\\fB\\-\\-", spec->name, "\\fR");
    if (spec->argument)
        put_between(out, command->joins_values ? "=\\fI" : " \\fI", spec->argument, "\\fR");
    put_between(out, "\n", spec->help, "\n");
}

static void put_command(struct page *page, const struct command *command, const struct option_spec *specs)
{
    GString *out = page->text;
    g_autofree char *name = g_strconcat("reckon-", command->name, NULL);
    put_heading(out, name, command->summary);
    put_between(out, ".B reckon ", command->name, *command->operands ? "\n[OPTIONS] " : "\n[OPTIONS]");
    put_between(out, "", command->operands, "\n");
    put_between(out, ".SH DESCRIPTION\n", command->description, "\n.SH OPTIONS\n");
    for (const struct option_spec *spec = specs; spec->name; spec++)
        put_option(out, command, spec);
    g_string_append(out, ".SH EXIT STATUS\n");
    g_string_append(out, command->runs_program
                             ? "The program's own, or 128 + N when signal N ended it; 127 when it was not "
                               "found, 126 when it cannot be run, and 125 when reckon itself failed.\n"
                             : "0 on success and 2 after an error, unless an option says otherwise.\n");
    put_examples(out, command->examples);
    g_string_append(out, ".SH SEE ALSO\n.BR reckon (1)\n");
}

const struct help_format help_as_manual = {put_overview, put_command};
