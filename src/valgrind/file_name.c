#include "valgrind/file_name.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Returns where the specifier at `at` ends, or NULL. */
static const char *expand_one(GString *name, const char *pattern, const char *at, int32_t pid, GError **error)
{
    if (at[1] == '%' || at[1] == 'p') {
        g_string_append_printf(name, at[1] == '%' ? "%%" : "%d", pid);
        return at + 1;
    }
    const char *brace = g_str_has_prefix(at, "%q{") ? strchr(at, '}') : NULL;
    if (!brace) {
        fail(error, ERROR_USAGE, "in '%s', a %% must begin %%p, %%q{VARIABLE} or %%%%", pattern);
        return NULL;
    }
    g_autofree char *variable = g_strndup(at + 3, (size_t)(brace - at - 3));
    const char *value = g_getenv(variable);
    if (!value) {
        fail(error, ERROR_USAGE, "'%s' needs the environment variable %s, which is not set", pattern,
             variable);
        return NULL;
    }
    g_string_append(name, value);
    return brace;
}

char *file_name_expand(const char *pattern, int32_t pid, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (*at != '%')
            g_string_append_c(name, *at);
        else if (!(at = expand_one(name, pattern, at, pid, error)))
            return NULL;
    }
    return g_string_free(g_steal_pointer(&name), false);
}

bool file_name_check(const char *pattern, GError **error)
{
    g_autofree char *path = file_name_expand(pattern, 0, error);
    if (!path)
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    if (access(path, W_OK) == 0 || (errno == ENOENT && access(folder, W_OK | X_OK) == 0))
        return true;
    return fail(error, ERROR_SYSTEM, "cannot write %s (%s); name a file in a writable folder", pattern,
                g_strerror(errno));
}
