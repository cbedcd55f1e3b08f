/* What the collector saw of a file, so that a file replaced since then is not trusted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct file_identity {
    uint64_t device, inode, size, modified_ns;
};

/* A field that is zero matches anything. */
bool file_has_identity(int descriptor, struct file_identity identity);
