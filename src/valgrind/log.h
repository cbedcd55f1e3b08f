/* Where each process's messages go, and the files that profiles go to. */
#pragma once

#include "valgrind/options.h"

struct log {
    const struct valgrind_options *options;
    GHashTable *started; /* the paths of files that this run has emptied */
    char *open_path;
    int open_descriptor;
    GError *error; /* the first */
};

void log_init(struct log *log, const struct valgrind_options *options);
void log_clear(struct log *log);

/* These empty a file when they first use it, or with `replaces`. Failures end up in log->error. */
void log_write_file(struct log *log, const char *path, bool replaces, const char *bytes, size_t size);

/* Lasts until the log is next used. It is -1 after a failure. */
int log_descriptor(struct log *log, int32_t pid);

/* Writes each line after "==PID== ", with `mark` for the equals signs. */
void log_lines(struct log *log, int32_t pid, char mark, const char *text);
