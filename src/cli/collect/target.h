/* What `stat` and `record` watch instead of a program that they start: -p, -C and -a. */
#pragma once

#include "base/error.h"
#include "base/number_list.h"

/* Reads the value of -p. */
bool target_read_processes(NumberList *processes, const char *list, GError **error);

/* Reads the value of -C; NULL stands for every online CPU. */
bool target_read_cpus(NumberList *cpus, const char *list, GError **error);

/* The text of the fact "command". The lists may be NULL. The caller frees it. */
char *target_describe(const char *processes, const char *cpus, bool all_cpus, char **command);
