/* File paths and function names from DWARF, each worked out once and kept until the end. */
#pragma once

#include "object/origin.h"

#include <elfutils/libdw.h>

struct dwarf_names *dwarf_names_new(void);
void dwarf_names_free(struct dwarf_names *names);

/* The tidied path of an entry of a file table, absolute where DWARF allows; NULL when unknown. */
const char *dwarf_names_file(struct dwarf_names *names, Dwarf_Files *files, size_t index);

/* The position in two attributes of `die`, such as DW_AT_call_file and DW_AT_call_line. */
struct source_position dwarf_names_position(struct dwarf_names *names, Dwarf_Die *die, unsigned file,
                                            unsigned line);

/* The demangled name of a function or of an inlined instance. */
const char *dwarf_names_function(struct dwarf_names *names, Dwarf_Die *die);
