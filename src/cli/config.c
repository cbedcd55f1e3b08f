#include "cli/commands.h"
#include "cli/io/output.h"
#include "cli/settings/settings.h"
#include "cli/usage/options.h"

#include <unistd.h>

static void put_all(struct page *page, const struct settings *settings)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        page_printf(page, STYLE_STRONG, "%s=%s", setting_specs[setting].key, settings->values[setting]);
        page_printf(page, STYLE_FAINT, "  (%s)", settings->origins[setting]);
        page_end_line(page);
        page_skip(page, 4);
        page_put_wrapped(page, STYLE_PLAIN, setting_specs[setting].meaning);
    }
    g_autofree char *path = settings_path();
    page_end_line(page);
    page_put(page, STYLE_FAINT, "Saved in ");
    page_put_wrapped(page, STYLE_FAINT, path);
}

/* Carries out "KEY" or "KEY=VALUE". */
static bool apply(struct page *page, const char *operand, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(operand, "=", 2);
    enum setting setting = setting_find(parts[0] ? g_strstrip(parts[0]) : "", error);
    if (setting == SETTING_COUNT)
        return false;
    if (parts[1])
        return settings_save(setting, g_strstrip(parts[1]), error);
    struct settings settings;
    if (!settings_load(&settings, error))
        return false;
    page_printf(page, STYLE_PLAIN, "%s=%s", setting_specs[setting].key, settings.values[setting]);
    page_end_line(page);
    return true;
}

static int config_main(int argc, char **argv, GError **error)
{
    const struct option_spec options[] = {{0}};
    char **operands = options_parse(&config_command, options, argc, argv, error);
    if (!operands)
        return 0;
    g_auto(Page) page = page_for(STDOUT_FILENO);
    struct settings settings;
    if (!*operands && settings_load(&settings, error))
        put_all(&page, &settings);
    while (*operands && apply(&page, *operands, error))
        operands++;
    if (!*error)
        output_write(STDOUT_FILENO, page.text, error);
    return 0;
}

const struct command config_command = {
    .name = "config",
    .summary = "List, read and change settings",
    .operands = "[KEY[=VALUE]]...",
    .description =
        "Lists every setting with its meaning, prints one, or saves a new value in "
        "$XDG_CONFIG_HOME/reckon/config. The [annotate] keys of ~/.perfconfig apply where that file "
        "is silent.",
    .examples = "reckon config\n"
                "reckon config annotate.show_nr_jumps=true",
    .main = config_main,
};
