/* Finds a command as a shell does. */
#pragma once

#include "base/error.h"

/* A name with a slash is returned as it is. Fails with the code that matches a shell's exit status. */
char *search_path(const char *command, GError **error);

/* The arguments that have /bin/sh run `path`, if that is executable text without #!. Otherwise NULL. */
GStrv search_path_shell_for(const char *path, char *const *command);
