#include "base/memory.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *message, void *status)
{
    bool for_thread = strstr(message, "Error creating thread");
    if (for_thread || strstr(message, "failed to allocate")) {
        fputs(for_thread ? "reckon: cannot start a thread; raise 'ulimit -v' or 'ulimit -u'\n"
                         : "reckon: out of memory; " MEMORY_REMEDY "\n",
              stderr);
        _exit(GPOINTER_TO_INT(status));
    }
    g_log_default_handler(domain, level, message, NULL);
}

void memory_exhaustion_exits_with(int status)
{
    g_log_set_default_handler(on_fatal_error, GINT_TO_POINTER(status));
}
