/* The function table that Go's runtime needs, and which therefore survives stripping. */
#pragma once

#include "object/elf_file.h"
#include "object/symbol.h"

/* Appends the functions of a 64-bit program from Go 1.18 or later. Names stay in `file`. */
void go_table_add_functions(const struct elf_file *file, struct symbol_list *functions);
