/* Each input is both perf's settings and reckon's. Saving one setting must change that one alone. */
#include "harness.h"

#include "cli/settings/settings.h"

static void save_one(const struct settings *before, enum setting saved)
{
    const char *value = setting_specs[saved].choices[1] ? setting_specs[saved].choices[1] : "/events";
    struct settings after;
    g_autoptr(GError) error = NULL;
    if (!settings_save(saved, value, &error) || !settings_load(&after, &error))
        g_error("%s", error->message);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (!g_str_equal(after.values[setting], setting == saved ? value : before->values[setting]))
            g_error("after saving %s, %s is wrong", setting_specs[saved].key, setting_specs[setting].key);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    set_named_file(".perfconfig", data, size);
    set_named_file("reckon/config", data, size);
    struct settings settings;
    if (run_reckon("config") && settings_load(&settings, NULL))
        save_one(&settings, size % SETTING_COUNT);
    return 0;
}
