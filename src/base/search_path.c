#include "base/search_path.h"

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
