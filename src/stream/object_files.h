/*
 * Opens the files that a program has mapped. Consumers lag behind the program, which may delete or replace
 * a file meanwhile, so the latest ones are held open from the supervisor's first sight of them.
 */
#pragma once

#include "stream/block.h"

struct object_files *object_files_new(void);
void object_files_free(struct object_files *files);

/* May be called on another thread than the consumer's. */
void object_files_hold(struct object_files *files, const char *path, struct file_identity identity);

/* Returns a descriptor for the caller to close. When the file is gone or has changed: -1, and `is_lost`. */
int stream_object_open(struct stream_object *object);
