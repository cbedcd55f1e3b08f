#include "cli/io/input.h"

#include "base/error.h"
#include "perfdata/perfdata.h"
#include "profile/file.h"
#include "resolve/resolve.h"
#include "resolve/self_made.h"

static struct profile *read_stream(FILE *stream, const char *name, GError **error)
{
    if (!perfdata_may_start_with(ungetc(getc(stream), stream))) {
        g_autoptr(Profile) profile = profile_read_stream(stream, name, error);
        return profile && resolve_self_made(profile, error) ? g_steal_pointer(&profile) : NULL;
    }
    g_autoptr(Profile) profile = perfdata_read(stream, name, error);
    g_autoptr(Resolver) resolver = resolver_new();
    return profile && resolver_finish(resolver, profile, error) ? g_steal_pointer(&profile) : NULL;
}

struct profile *input_read(const char *path, GError **error)
{
    if (g_str_equal(path, "-"))
        return read_stream(stdin, "standard input", error);
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return profile_read(path, error); /* which explains why */
    struct profile *profile = read_stream(stream, path, error);
    fclose(stream);
    return profile;
}

bool input_refuse_operands(const struct command *command, char **operands, GError **error)
{
    if (*operands && g_file_test(*operands, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_USAGE, "name the profile with -i, as in 'reckon %s -i %s'", command->name,
                    *operands);
    return options_limit_operands(command, operands, 0, error);
}
