/* Failures travel as GError values whose message names the cause and the remedy. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define RECKON_ERROR (reckon_error_quark())
GQuark reckon_error_quark(void);

enum error_code {
    ERROR_USAGE,              /* a bad option, name or setting */
    ERROR_SYSTEM,             /* a system call failed */
    ERROR_DAMAGED,            /* a file is cut, corrupt or of another kind */
    ERROR_UNSUPPORTED,        /* sound input that this version or machine cannot handle */
    ERROR_PROGRAM_NOT_FOUND,  /* exit status 127 */
    ERROR_PROGRAM_CANNOT_RUN, /* exit status 126 */
    ERROR_INTERRUPTED = 128   /* plus a signal's number, which gives the exit status */
};

/* What to do about an errno value that comes from a limit or a full disk, or else `otherwise`. */
const char *error_remedy(int cause, const char *otherwise);

/* Sets *error and returns false, so that a caller can `return fail(...)`. */
bool fail(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);
