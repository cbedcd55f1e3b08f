/* Source lines and inlined calls from DWARF. A unit is parsed only when it is first asked about. */
#pragma once

#include "object/elf_file.h"
#include "object/origin.h"

/* Returns NULL when `file` has no usable DWARF. Otherwise as dwarf_image_load. */
struct debug_info *debug_info_load(const struct elf_file *file, bool *lacks_memory);
void debug_info_free(struct debug_info *info);

/* Describes the code at [address, address + size), which is usually one function. */
struct code_origin debug_info_describe(struct debug_info *info, uint64_t address, uint64_t size);
