#include "cli/usage/help.h"

#include "base/array.h"
#include "cli/io/output.h"
#include "cli/usage/help_format.h"

#include <unistd.h>

const struct option_spec help_option = {"help", 'h', .help = "Show this text"};

static const struct help_format *find_format(const char *name, GError **error)
{
    if (!name)
        return &help_as_text;
    if (g_str_equal(name, "man"))
        return &help_as_manual;
    if (g_str_equal(name, "table"))
        return &help_as_table;
    fail(error, ERROR_USAGE, "there is no help format '%s'; use --help, --help=man or --help=table", name);
    return NULL;
}

bool help_print_overview(int descriptor, const struct command *const *commands, const char *format,
                         GError **error)
{
    const struct help_format *found = find_format(format, error);
    if (!found)
        return false;
    g_auto(Page) page = page_for(descriptor);
    found->put_overview(&page, commands);
    return output_write(descriptor, page.text, error);
}

bool help_print_command(const struct command *command, const struct option_spec *specs, const char *format,
                        GError **error)
{
    const struct help_format *found = find_format(format, error);
    if (!found)
        return false;
    ARRAY(struct option_spec) all = {0};
    for (; specs->name; specs++)
        ARRAY_PUSH(all, *specs);
    ARRAY_PUSH(all, help_option);
    ARRAY_PUSH(all, (struct option_spec){0});
    g_auto(Page) page = page_for(STDOUT_FILENO);
    found->put_command(&page, command, all.items);
    g_free(all.items);
    return output_write(STDOUT_FILENO, page.text, error);
}
