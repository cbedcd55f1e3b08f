#include "analyse/selection.h"

#include "base/suggest.h"

static bool fail_unknown(const struct profile *profile, const char *name, GError **error)
{
    struct suggestions suggestions = {.typed = name};
    g_autoptr(GString) held = g_string_new(NULL);
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        if (!event->attributed)
            continue;
        suggestions_offer(&suggestions, event->name);
        g_string_append_printf(held, "%s%s", held->len ? ", " : "; it has ", event->name);
    }
    g_autofree char *hint = suggestions_phrase(&suggestions, held->str);
    return fail(error, ERROR_USAGE, "the profile has no event '%s'%s", name, hint);
}

static bool select_event(const struct profile *profile, const char *name, struct selection *selection,
                         GError **error)
{
    uint32_t index = profile_find_event(profile, name);
    if (index == PROFILE_NONE)
        return fail_unknown(profile, name, error);
    const struct profile_event *event = &profile->events.items[index];
    if (event->source == SOURCE_MISSING)
        return fail(error, ERROR_USAGE, "'%s' was not measured: %s", name,
                    event->note ? event->note : "no source could give it");
    if (!event->attributed)
        return fail(error, ERROR_USAGE, "the profile has only a total for '%s', not its cost by instruction",
                    name);
    if (selection->count == SELECTION_LIMIT)
        return fail(error, ERROR_USAGE, "at most %d events can be shown at once", SELECTION_LIMIT);
    selection->events[selection->count++] = index;
    return true;
}

bool selection_parse(const struct profile *profile, const char *names, struct selection *selection,
                     GError **error)
{
    selection->count = 0;
    if (names && *names) {
        g_auto(GStrv) list = g_strsplit(names, ",", -1);
        for (char **name = list; *name; name++)
            if (!select_event(profile, g_strstrip(*name), selection, error))
                return false;
        return true;
    }
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].attributed) {
            selection->events[selection->count++] = i;
            return true;
        }
    return fail(error, ERROR_UNSUPPORTED, "the profile holds only totals; make one with 'reckon record'");
}

uint32_t exact_event(const struct profile *profile, const char *name)
{
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        if (event->source == SOURCE_EXACT && event->attributed && g_str_equal(event->name, name))
            return i;
    }
    return PROFILE_NONE;
}
