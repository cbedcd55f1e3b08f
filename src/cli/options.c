/* Built on getopt_long, which takes perf's habit of joined values (-F99) where GOption does not. */
#include "cli/options.h"

#include "base/array.h"
#include "base/suggest.h"
#include "cli/origin.h"
#include "cli/output.h"

#include <getopt.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum {
    HELP_COLUMN = 26,
    HELP_WIDTH = 80,
    FIRST_LONG_CODE = 256,
};

static const struct option_spec help_spec = {"help", 'h', .help = "Show this text"};

static void put_option(struct page *page, const struct option_spec *spec)
{
    if (spec->letter)
        page_printf(page, STYLE_PLAIN, "  -%c,", spec->letter);
    page_skip_to(page, 6);
    page_printf(page, STYLE_PLAIN, "--%s %s ", spec->name, spec->argument ? spec->argument : "");
    page_skip_to(page, HELP_COLUMN);
    page_put_wrapped(page, STYLE_PLAIN, spec->help);
}

static void print_help(const struct command *command, const struct option_spec *specs, GError **error)
{
    g_auto(Page) page = page_for(STDOUT_FILENO);
    page.width = page.width ? MIN(page.width, HELP_WIDTH) : HELP_WIDTH;
    page_put(&page, STYLE_STRONG, "Usage: ");
    page_printf(&page, STYLE_PLAIN, "reckon %s [OPTIONS] %s", command->name, command->operands);
    page_end_line(&page);
    page_end_line(&page);
    page_put_wrapped(&page, STYLE_PLAIN, command->description);
    page_end_line(&page);
    page_put_wrapped(&page, STYLE_STRONG, "Options:");
    for (const struct option_spec *spec = specs; spec->name; spec++)
        put_option(&page, spec);
    put_option(&page, &help_spec);
    page_end_line(&page);
    page_put_wrapped(&page, STYLE_STRONG, "Examples:");
    page.width = 0;
    g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);
    for (char **example = examples; *example; example++) {
        page_skip(&page, 2);
        page_put_wrapped(&page, STYLE_PLAIN, *example);
    }
    output_write(STDOUT_FILENO, page.text, error);
}

static bool store(const struct option_spec *spec, const char *value, GError **error)
{
    if (spec->flag) {
        *spec->flag = true;
    } else if (spec->text) {
        *spec->text = value;
    } else if (spec->list) {
        g_autofree char *before = *spec->list;
        *spec->list = before ? g_strconcat(before, ",", value, NULL) : g_strdup(value);
    } else {
        guint64 number;
        if (!g_ascii_string_to_unsigned(value, 10, 1, SIZE_MAX, &number, NULL))
            return fail(error, ERROR_USAGE, "--%s takes a whole number above zero, not '%s'", spec->name,
                        value);
        *spec->number = number;
    }
    return true;
}

static int code_of(const struct option_spec *specs, const struct option_spec *spec)
{
    return spec->letter ? spec->letter : FIRST_LONG_CODE + (int)(spec - specs);
}

static const struct option_spec *find_spec(const struct option_spec *specs, int code)
{
    for (const struct option_spec *spec = specs; spec->name; spec++)
        if (code_of(specs, spec) == code)
            return spec;
    return NULL;
}

/* `word` is the last argument that getopt_long finished with. */
static bool fail_on_option(const struct command *command, const struct option_spec *specs, const char *word,
                           GError **error)
{
    const struct option_spec *known = find_spec(specs, optopt);
    if (known)
        return fail(error, ERROR_USAGE, "--%s %s %s", known->name, known->argument ? "needs its" : "takes no",
                    known->argument ? known->argument : "value");
    g_autofree char *typed = optopt ? g_strdup_printf("-%c", optopt) : g_strndup(word, strcspn(word, "="));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    struct suggestions suggestions = {.typed = typed};
    for (const struct option_spec *spec = specs; spec->name && !optopt; spec++) {
        g_ptr_array_add(names, g_strconcat("--", spec->name, NULL));
        suggestions_offer(&suggestions, names->pdata[names->len - 1]);
    }
    g_autofree char *otherwise = g_strdup_printf("; see 'reckon %s --help'", command->name);
    g_autofree char *hint = suggestions_phrase(&suggestions, otherwise);
    return fail(error, ERROR_USAGE, "%s has no option '%s'%s", command->name, typed, hint);
}

/* The table in getopt_long's terms: letters in `letters`, and the long options as the result. */
static struct option *translate(const struct option_spec *specs, GString *letters)
{
    ARRAY(struct option) options = {0};
    for (const struct option_spec *spec = specs; spec->name; spec++) {
        ARRAY_PUSH(options, (struct option){spec->name, spec->argument ? required_argument : no_argument,
                                            NULL, code_of(specs, spec)});
        if (spec->letter)
            g_string_append_printf(letters, "%c%s", spec->letter, spec->argument ? ":" : "");
    }
    g_string_append_c(letters, help_spec.letter);
    ARRAY_PUSH(options, (struct option){help_spec.name, no_argument, NULL, help_spec.letter});
    ARRAY_PUSH(options, (struct option){0});
    return options.items;
}

char **options_parse(const struct command *command, const struct option_spec *specs, int argc, char **argv,
                     GError **error)
{
    g_autoptr(GString) letters = g_string_new(command->runs_program ? "+:" : ":");
    g_autofree struct option *options = translate(specs, letters);
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters->str, options, NULL)) != -1;) {
        if (code == help_spec.letter) {
            print_help(command, specs, error);
            return NULL;
        }
        const struct option_spec *spec = find_spec(specs, code);
        const char *value = optarg;
        if (code == 'o' && command->runs_program)
            value = origin_expand(optarg, error);
        if (code == 'o' && !value)
            return NULL;
        if (spec ? !store(spec, value, error) : !fail_on_option(command, specs, argv[optind - 1], error))
            return NULL;
    }
    if (command->runs_program && !command->may_attach && optind == argc) {
        fail(error, ERROR_USAGE, "name a program to run, as in '%.*s'", (int)strcspn(command->examples, "\n"),
             command->examples);
        return NULL;
    }
    return argv + optind;
}

bool options_limit_operands(const struct command *command, char **operands, size_t most, GError **error)
{
    if (g_strv_length(operands) <= most)
        return true;
    return fail(error, ERROR_USAGE, "%s did not expect '%s'; see 'reckon %s --help'", command->name,
                operands[most], command->name);
}
