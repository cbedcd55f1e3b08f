/* Background threads. */
#pragma once

#include <glib.h>

/*
 * NULL when no thread can start. The thread blocks every signal, so they keep reaching the one that
 * supervises the program, and its writes to a closed pipe just fail.
 */
GThread *thread_try_start(const char *name, GThreadFunc work, void *context);
