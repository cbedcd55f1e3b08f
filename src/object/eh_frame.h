/* Function bounds from the unwind tables, which stripping leaves in place. */
#pragma once

#include "object/elf_file.h"
#include "object/symbol.h"

/* Appends an unnamed symbol for each entry of .eh_frame. */
void eh_frame_add_functions(const struct elf_file *file, struct symbol_list *functions);
