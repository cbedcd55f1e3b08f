/* Names for the versions of an indirect function, such as libc's strlen, which stripping leaves nameless. */
#pragma once

#include "object/elf_file.h"
#include "object/symbol.h"

/* In a settled list, gives each resolver's name to the unnamed functions among which it chooses. */
void ifunc_name_versions(const struct elf_file *file, struct symbol_list *functions);
