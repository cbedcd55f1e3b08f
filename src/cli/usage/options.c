/* Built on getopt_long, which takes perf's habit of joined values (-F99) where GOption does not. */
#include "cli/usage/options.h"

#include "base/array.h"
#include "base/suggest.h"
#include "cli/io/origin.h"
#include "cli/usage/help.h"

#include <getopt.h>
#include <stdint.h>
#include <string.h>

enum {
    FIRST_LONG_CODE = 256
};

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
    g_string_append_c(letters, help_option.letter);
    ARRAY_PUSH(options, (struct option){help_option.name, optional_argument, NULL, help_option.letter});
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
        if (code == help_option.letter) {
            help_print_command(command, specs, optarg, error);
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

bool options_refuse_operands(const struct command *command, char **operands, GError **error)
{
    if (*operands && g_file_test(*operands, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_USAGE, "name the profile with -i, as in 'reckon %s -i %s'", command->name,
                    *operands);
    return options_limit_operands(command, operands, 0, error);
}
