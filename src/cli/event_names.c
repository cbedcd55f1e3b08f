#include "cli/event_names.h"

#include "base/suggest.h"

#include <string.h>

static const struct family {
    const char *reason; /* for a run that lacks one of them */
    const char *names[16];
} families[] = {
    {"the engine did not count it in this run",
     {"instructions", "loads", "stores", "branches", "conditional-branches", "taken-branches", "calls",
      "rep-iterations", "flops"}},
    {"the kernel does not report it for a run under the engine",
     {"task-clock", "cpu-clock", "page-faults", "context-switches", "cpu-migrations", "tsc"}},
    {"it needs a hardware counter, and the engine reads none",
     {"cycles", "ref-cycles", "bus-cycles", "cache-references", "cache-misses", "stalled-cycles-frontend",
      "stalled-cycles-backend"}},
    {"it needs a hardware counter or a cache and branch model, and this run had neither",
     {"L1-icache-load-misses", "L1-dcache-load-misses", "L1-dcache-store-misses", "LLC-load-misses",
      "LLC-store-misses", "LLC-fetch-misses", "branch-misses", "dTLB-load-misses"}},
};

/* perf's other spellings. */
static const struct {
    const char *alias, *name;
} aliases[] = {
    {"cpu-cycles", "cycles"},   {"branch-instructions", "branches"}, {"faults", "page-faults"},
    {"cs", "context-switches"}, {"migrations", "cpu-migrations"},    {"instructions:u", "instructions"},
    {"branches:u", "branches"},
};

static const char *own_name(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (strcmp(aliases[i].alias, name) == 0)
            return aliases[i].name;
    return name;
}

static const struct family *family_of(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_strv_contains(families[i].names, own_name(name)))
            return &families[i];
    return NULL;
}

static void fail_unknown(const char *name, GError **error)
{
    struct suggestions suggestions = {.typed = name};
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        for (const char *const *known = families[i].names; *known; known++)
            suggestions_offer(&suggestions, *known);
    g_autofree char *exact = g_strjoinv(", ", (char **)families[0].names);
    g_autofree char *otherwise = g_strconcat("; the exact events are ", exact, NULL);
    g_autofree char *hint = suggestions_phrase(&suggestions, otherwise);
    fail(error, ERROR_USAGE, "unknown event '%s'%s", name, hint);
}

GStrv event_names_parse(const char *list, GError **error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    char **name = names;
    while (*name && family_of(g_strstrip(*name)))
        name++;
    if (!*name && name != names)
        return g_steal_pointer(&names);
    fail_unknown(*name ? *name : "", error);
    return NULL;
}

struct profile_event event_names_look_up(const struct profile *profile, const char *name)
{
    uint32_t index = profile_find_event(profile, own_name(name));
    if (index == PROFILE_NONE)
        return (struct profile_event){
            .name = name, .source = SOURCE_MISSING, .note = family_of(name)->reason};
    struct profile_event event = profile->events.items[index];
    event.name = name;
    return event;
}
