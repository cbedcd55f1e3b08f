#include "cli/usage/help_format.h"

enum {
    HELP_COLUMN = 26,
    HELP_WIDTH = 80,
};

static void put_overview(struct page *page, const struct command *const *commands)
{
    page_put(page, STYLE_STRONG, "Usage: ");
    page_put_wrapped(page, STYLE_PLAIN, "reckon COMMAND [OPTIONS] [ARGUMENTS]");
    page_end_line(page);
    page_put_wrapped(page, STYLE_PLAIN, RECKON_PURPOSE);
    page_end_line(page);
    page_put_wrapped(page, STYLE_STRONG, "Commands:");
    for (const struct command *const *command = commands; *command; command++) {
        page_skip(page, 2);
        page_put_left(page, STYLE_PLAIN, (*command)->name, 11);
        page_put_wrapped(page, STYLE_PLAIN, (*command)->summary);
    }
    page_end_line(page);
    page_put_wrapped(page, STYLE_STRONG, "Example:");
    page_put_wrapped(page, STYLE_PLAIN, "  " RECKON_EXAMPLE);
    page_end_line(page);
    page_put_wrapped(page, STYLE_PLAIN,
                     "'reckon COMMAND --help' explains a command; 'reckon --version' names the release.");
}

static void put_option(struct page *page, const struct command *command, const struct option_spec *spec)
{
    if (spec->letter)
        page_printf(page, STYLE_PLAIN, "  -%c,", spec->letter);
    page_skip_to(page, 6);
    page_printf(page, STYLE_PLAIN, "--%s", spec->name);
    if (spec->argument)
        page_printf(page, STYLE_PLAIN, "%c%s", command->joins_values ? '=' : ' ', spec->argument);
    if (page->column >= HELP_COLUMN)
        page_end_line(page);
    page_skip_to(page, HELP_COLUMN);
    page_put_wrapped(page, STYLE_PLAIN, spec->help);
}

static void put_command(struct page *page, const struct command *command, const struct option_spec *specs)
{
    page->width = page->width ? MIN(page->width, HELP_WIDTH) : HELP_WIDTH;
    page_put(page, STYLE_STRONG, "Usage: ");
    page_printf(page, STYLE_PLAIN, "reckon %s [OPTIONS] %s", command->name, command->operands);
    page_end_line(page);
    page_end_line(page);
    page_put_wrapped(page, STYLE_PLAIN, command->description);
    page_end_line(page);
    page_put_wrapped(page, STYLE_STRONG, "Options:");
    for (const struct option_spec *spec = specs; spec->name; spec++)
        put_option(page, command, spec);
    page_end_line(page);
    page_put_wrapped(page, STYLE_STRONG, "Examples:");
    page->width = 0;
    g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);
    for (char **example = examples; *example; example++) {
        page_skip(page, 2);
        page_put_wrapped(page, STYLE_PLAIN, *example);
    }
}

const struct help_format help_as_text = {put_overview, put_command};
