#include "base/search_path.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

char *search_path(const char *command, GError **error)
{
    if (strchr(command, '/'))
        return g_strdup(command);
    const char *list = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(list ? list : "/usr/local/bin:/usr/bin:/bin", ":", -1);
    g_autofree char *unrunnable = NULL;
    for (char **folder = folders; *folder && *command; folder++) {
        g_autofree char *path = g_build_filename(**folder ? *folder : ".", command, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        if (access(path, X_OK) == 0)
            return g_steal_pointer(&path);
        if (!unrunnable)
            unrunnable = g_steal_pointer(&path);
    }
    if (unrunnable)
        fail(error, ERROR_PROGRAM_CANNOT_RUN,
             "cannot run %s: it is not executable; check its permissions (chmod +x)", unrunnable);
    else if (g_file_test(command, G_FILE_TEST_IS_REGULAR))
        fail(error, ERROR_PROGRAM_NOT_FOUND, "%s: command not found in PATH; for the file here, write ./%s",
             command, command);
    else
        fail(error, ERROR_PROGRAM_NOT_FOUND, "%s: command not found; check the name and PATH, or install it",
             command);
    return NULL;
}

/* As in shells, a NUL in the first line marks a binary. */
static bool is_text_without_interpreter(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || access(path, X_OK) != 0)
        return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    char start[128] = {0};
    ssize_t size = read(descriptor, start, sizeof start - 1);
    close(descriptor);
    size_t line = strcspn(start, "\n");
    return (start[line] == '\n' || (ssize_t)line == size) && !g_str_has_prefix(start, "#!") &&
           !g_str_has_prefix(start, "\177ELF");
}

GStrv search_path_shell_for(const char *path, char *const *command)
{
    if (!is_text_without_interpreter(path))
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "/bin/sh", path, NULL);
    g_strv_builder_addv(builder, (const char **)command + 1);
    return g_strv_builder_end(builder);
}
