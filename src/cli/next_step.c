#include "cli/next_step.h"

#include "cli/command.h"

#include <string.h>

char *next_step(const char *command, const char *profile_path)
{
    if (strcmp(profile_path, DEFAULT_PROFILE) == 0)
        return g_strconcat("reckon ", command, NULL);
    bool plain = !profile_path[strspn(profile_path, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+./")];
    g_autofree char *quoted = plain ? g_strdup(profile_path) : g_shell_quote(profile_path);
    return g_strconcat("reckon ", command, " -i ", quoted, NULL);
}
