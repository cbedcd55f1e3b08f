/*
 * libdw's view of a file's debug information. It gets a private ELF image that holds only the
 * sections that lines and inlined calls need, already decompressed: libdw alone would inflate every
 * section with zlib, and cannot read zstd.
 */
#pragma once

#include "object/elf_file.h"

#include <elfutils/libdw.h>

struct dwarf_image {
    Dwarf *dwarf; /* NULL when the file has no usable debug information */
    Elf *elf;
    uint8_t *bytes;
};

/* The result does not depend on `file` afterwards. Sets *lacks_memory when that is why it fails. */
struct dwarf_image dwarf_image_load(const struct elf_file *file, bool *lacks_memory);
void dwarf_image_clear(struct dwarf_image *image);
