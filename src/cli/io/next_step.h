/* Commands that reckon shows or suggests, written so that they can be pasted into a shell. */
#pragma once

/* "reckon COMMAND", with -i when `profile_path` is not the default. The caller frees it. */
char *next_step(const char *command, const char *profile_path);

/* The words as one line, quoted where a shell needs it. The caller frees it. */
char *command_line(const char *const *words);
