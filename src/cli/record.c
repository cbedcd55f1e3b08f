#include "cli/collection.h"
#include "cli/event_names.h"
#include "cli/next_step.h"
#include "cli/output.h"
#include "present/figure.h"

static void print_outcome(const struct profile *profile, char **wanted, const char *path)
{
    for (size_t i = 0; i < profile->notices.count; i++)
        output_message(STYLE_WARNING, "%s", profile->notices.items[i]);
    for (char **name = wanted; name && *name; name++) {
        struct profile_event event = event_names_look_up(profile, *name);
        if (event.source == SOURCE_MISSING)
            output_message(STYLE_WARNING, "'%s' is missing: %s", event.name, event.note);
    }
    const struct profile_event *first = &profile->events.items[0];
    g_autofree char *source = describe_source(first);
    g_autofree char *next = next_step("report", path);
    output_message(STYLE_STRONG, "saved %s %s (%s); see '%s'", figure_of_event(first, first->total).text,
                   first->name, source, next);
}

static int record_main(int argc, char **argv, GError **error)
{
    struct engine_flags engine = {0};
    g_autofree char *events = NULL;
    const char *path = DEFAULT_PROFILE;
    bool exact = false;
    bool quiet = false;
    const struct option_spec options[] = {
        {"exact", 0, NULL, "Count every instruction with the engine", .flag = &exact},
        {"event", 'e', "EVENTS", "Warn if the profile lacks one of these; it always holds every exact event",
         .list = &events},
        {"output", 'o', "PROFILE", "Save the profile here instead of in " DEFAULT_PROFILE, .text = &path},
        {"quiet", 'q', NULL, "Print nothing but errors", .flag = &quiet},
        SIMULATION_OPTIONS(engine.simulation),
        ENGINE_OPTIONS(engine),
        {0},
    };
    char **command = options_parse(&record_command, options, argc, argv, error);
    if (!command)
        return 0;
    if (!exact && !engine.simulation.simulate)
        return fail(error, ERROR_UNSUPPORTED,
                    "this version cannot sample; add --exact to count every instruction");
    g_auto(GStrv) wanted = events ? event_names_parse(events, error) : NULL;
    if (*error)
        return 0;

    g_autoptr(Profile) profile = collect_profile(&engine, command, path, error);
    if (!profile)
        return 0;
    if (!quiet && !*error)
        print_outcome(profile, wanted, path);
    return profile->exit_status;
}

const struct command record_command = {
    .name = "record",
    .summary = "Run a program and save its profile",
    .operands = "[--] PROGRAM [ARGUMENTS]",
    .description =
        "Runs a program and saves the cost of each of its instructions, with the names, source lines "
        "and code that 'reckon report' and 'reckon annotate' need. An earlier profile is replaced "
        "only by a finished one. The exit status is the program's own.",
    .examples = "reckon record --exact -- sort /etc/passwd\n"
                "reckon record --exact --isa x86-64-v3 --clean-env -o before.data -- ./bench",
    .runs_program = true,
    .main = record_main,
};
