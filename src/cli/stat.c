#include "cli/collection.h"
#include "cli/event_names.h"
#include "cli/output.h"
#include "present/totals.h"

/* The named events, or all of the profile's when `names` is NULL. */
static bool write_totals(struct text_file *file, const struct profile *profile, char **names, bool json,
                         GError **error)
{
    size_t count = names ? g_strv_length(names) : profile->events.count;
    g_autofree struct profile_event *events = g_new(struct profile_event, count);
    for (size_t i = 0; i < count; i++)
        events[i] = names ? event_names_look_up(profile, names[i]) : profile->events.items[i];
    g_auto(Page) page = page_for(file->descriptor);
    if (json)
        totals_put_json(page.text, profile, events, count);
    else
        totals_put_text(&page, profile, events, count);
    return text_file_replace(file, page.text, error);
}

static int stat_main(int argc, char **argv, GError **error)
{
    struct engine_flags engine = {0};
    g_autofree char *events = NULL;
    const char *path = NULL;
    bool exact = false;
    bool json = false;
    const struct option_spec options[] = {
        {"event", 'e', "EVENTS", "Show only these events, separated by commas", .list = &events},
        {"exact", 0, NULL, "Count with the engine, whatever counters the machine has", .flag = &exact},
        {"json", 0, NULL, "Write JSON", .flag = &json},
        {"output", 'o', "FILE", "Write to FILE instead of standard error", .text = &path},
        ONLY_OPTION(engine),
        SIMULATION_OPTIONS(engine.simulation),
        ENGINE_OPTIONS(engine),
        {0},
    };
    char **command = options_parse(&stat_command, options, argc, argv, error);
    if (!command)
        return 0;
    g_auto(GStrv) names = events ? event_names_parse(events, error) : NULL;
    g_auto(TextFile) file = {0};
    if (*error || !text_file_open(&file, path, error))
        return 0;

    g_autoptr(Profile) profile = collect_totals(&engine, command, error);
    if (!profile || *error) /* the totals of part of a run would pass for the whole */
        return 0;
    write_totals(&file, profile, names, json, error);
    return profile->exit_status;
}

const struct command stat_command = {
    .name = "stat",
    .summary = "Run a program and print its totals",
    .operands = "[--] PROGRAM [ARGUMENTS]",
    .description =
        "Runs a program and prints how many instructions, loads, stores, branches and other events it "
        "took, each with its source. An event that no source can give is shown as missing, with "
        "the reason. The exit status is the program's own.",
    .examples = "reckon stat --exact -- ls -l\n"
                "reckon stat --exact -e instructions,calls --json -o counts.json -- ./tests",
    .runs_program = true,
    .main = stat_main,
};
