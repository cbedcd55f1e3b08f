#include "base/suggest.h"
#include "cli/command.h"
#include "cli/output.h"

#include <string.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &run_command,
    &stat_command,
    &record_command,
    &report_command,
    &annotate_command,
    &view_command,
    &advise_command,
    &diff_command,
    &trace_command,
    &export_command,
    &merge_command,
    &valgrind_command,
    &events_command,
    &doctor_command,
    &config_command,
    NULL,
};

enum {
    STATUS_ERROR = 2,
    STATUS_RECKON_FAILED = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

static void put_overview(struct page *page)
{
    page_put(page, STYLE_STRONG, "Usage: ");
    page_put_wrapped(page, STYLE_PLAIN, "reckon COMMAND [OPTIONS] [ARGUMENTS]");
    page_end_line(page);
    page_put_wrapped(page, STYLE_PLAIN, "Finds where a program's work goes, down to the instruction.");
    page_end_line(page);
    page_put_wrapped(page, STYLE_STRONG, "Commands:");
    for (const struct command *const *command = commands; *command; command++) {
        page_skip(page, 2);
        page_put_left(page, STYLE_PLAIN, (*command)->name, 11);
        page_put_wrapped(page, STYLE_PLAIN, (*command)->summary);
    }
    page_end_line(page);
    page_put_wrapped(page, STYLE_STRONG, "Example:");
    page_put_wrapped(page, STYLE_PLAIN, "  reckon run -- gzip -c /bin/bash >/dev/null");
    page_end_line(page);
    page_put_wrapped(page, STYLE_PLAIN,
                     "'reckon COMMAND --help' explains a command; 'reckon --version' names the release.");
}

static const struct command *find_command(const char *name, GError **error)
{
    struct suggestions suggestions = {.typed = name};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        suggestions_offer(&suggestions, (*command)->name);
    }
    g_autofree char *hint = suggestions_phrase(&suggestions, "; 'reckon --help' lists them");
    fail(error, ERROR_USAGE, "there is no command '%s'%s", name, hint);
    return NULL;
}

static int failure_status(const struct command *command, const GError *error)
{
    if (!command || !command->runs_program)
        return STATUS_ERROR;
    if (g_error_matches(error, RECKON_ERROR, ERROR_PROGRAM_NOT_FOUND))
        return STATUS_NOT_FOUND;
    return g_error_matches(error, RECKON_ERROR, ERROR_PROGRAM_CANNOT_RUN) ? STATUS_CANNOT_RUN
                                                                          : STATUS_RECKON_FAILED;
}

static void print_about(int descriptor, bool version_only, GError **error)
{
    g_auto(Page) page = page_for(descriptor);
    if (version_only)
        page_put_wrapped(&page, STYLE_PLAIN, "reckon " RECKON_VERSION);
    else
        put_overview(&page);
    output_write(descriptor, page.text, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    const struct command *command = NULL;
    int status = 0;
    bool help = argc > 1 && g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, argv[1]);
    if (argc > 0 && g_str_has_suffix(argv[0], "valgrind")) {
        command = &valgrind_command;
        status = command->main(argc, argv, &error);
    } else if (argc < 2) {
        print_about(STDERR_FILENO, false, &error);
        status = STATUS_ERROR;
    } else if (strcmp(argv[1], "--version") == 0 || (help && argc == 2)) {
        print_about(STDOUT_FILENO, !help, &error);
    } else {
        char **words = help ? (char *[]){argv[2], "--help", NULL} : argv + 1;
        command = find_command(words[0], &error);
        if (command)
            status = command->main((int)g_strv_length(words), words, &error);
    }
    if (!error)
        return status;
    output_message(STYLE_HOT, "%s", error->message);
    return failure_status(command, error);
}
