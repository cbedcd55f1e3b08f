#include "cli/collection.h"
#include "cli/next_step.h"
#include "cli/output.h"
#include "cli/settings.h"
#include "present/summary.h"

#include <unistd.h>

static int run_main(int argc, char **argv, GError **error)
{
    struct engine_flags engine = {0};
    const char *path = DEFAULT_PROFILE;
    const struct option_spec options[] = {
        {"output", 'o', "PROFILE", "Save the profile here instead of in " DEFAULT_PROFILE, .text = &path},
        ENGINE_OPTIONS(engine),
        {0},
    };
    char **command = options_parse(&run_command, options, argc, argv, error);
    struct settings settings;
    if (!command || !settings_load(&settings, error))
        return 0;
    g_autoptr(Profile) profile = collect_profile(&engine, command, path, error);
    struct selection selection;
    if (!profile || *error || !selection_parse(profile, NULL, &selection, error))
        return 0;

    g_autofree char *annotate = next_step("annotate", path);
    g_autofree char *report = next_step("report", path);
    g_auto(Page) page = page_for(STDERR_FILENO);
    summary_put(&page, profile, &selection, settings_annotate_style(&settings), annotate, report);
    output_write(STDERR_FILENO, page.text, error);
    return profile->exit_status;
}

const struct command run_command = {
    .name = "run",
    .summary = "Run a program once and show where its work goes",
    .operands = "[--] PROGRAM [ARGUMENTS]",
    .description = "Runs a program, counts every instruction, and prints one screen on standard error: the "
                   "totals, the hot functions and the hottest loop. The profile is saved for 'reckon report' "
                   "and 'reckon annotate'. The exit status is the program's own.",
    .examples = "reckon run -- gzip -c /bin/bash >/dev/null\n"
                "reckon run -o build.data -- make",
    .runs_program = true,
    .main = run_main,
};
