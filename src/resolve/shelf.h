/* The files that a run mapped: held open from the first sight of them, and loaded in the background. */
#pragma once

#include "object/binary.h"
#include "profile/profile.h"

struct shelf *shelf_new(void);
void shelf_free(struct shelf *shelf);

/* Opens the file now and queues its loading. */
void shelf_prefetch(struct shelf *shelf, const char *path, struct file_identity identity);

/*
 * Hands over the binary, waiting for it or loading it as needed; safe from several threads at once.
 * Returns NULL for a file that is not ELF, and NULL with an error for one that is gone or has changed.
 */
struct binary *shelf_take(struct shelf *shelf, const struct profile_object *object, GError **error);
