#include "cli/settings/catalogue_choice.h"

#include "cli/io/output.h"
#include "cli/settings/settings.h"

struct catalogue *catalogue_choose(const char *cpu, const char *directory, GError **error)
{
    struct settings settings;
    if (!directory && !settings_load(&settings, error))
        return NULL;
    g_autoptr(Catalogue) catalogue =
        catalogue_new(cpu, directory ? directory : settings.values[SETTING_EVENTS_DIR], error);
    if (!catalogue || (directory && !catalogue_load(catalogue, error)))
        return NULL;
    if (catalogue->notice)
        output_message(STYLE_WARNING, "using the packaged catalogue: %s", catalogue->notice);
    return g_steal_pointer(&catalogue);
}
