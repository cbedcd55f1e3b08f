#include "cli/io/next_step.h"

#include "cli/io/input.h"

#include <string.h>

char *command_line(const char *const *words)
{
    GString *line = g_string_new(NULL);
    for (const char *const *word = words; *word; word++) {
        bool plain = **word && !(*word)[strspn(*word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+./=:,@%")];
        g_autofree char *quoted = plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(line, "%s%s", word == words ? "" : " ", quoted);
    }
    return g_string_free(line, FALSE);
}

char *next_step(const char *command, const char *profile_path)
{
    bool usual = strcmp(profile_path, DEFAULT_PROFILE) == 0;
    const char *path = strcmp(profile_path, "-") == 0 ? "./-" : profile_path; /* not standard input */
    return command_line((const char *[]){"reckon", command, usual ? NULL : "-i", path, NULL});
}
