/*
 * How to get from an instruction to its caller. libdw interprets the call frame information once for an
 * address; the rule keeps the answer in a form that takes an addition and a load for each saved register.
 */
#pragma once

#include "object/elf_file.h"

#include <elfutils/libdw.h>

enum {
    UNWIND_REGISTER_COUNT = 17 /* in DWARF's numbering: the general ones, and the return address */
};

struct unwind_expression {
    Dwarf_Op *operations;
    size_t count;
};

/* A caller's register is stored at the frame's address plus `offset`, unless there is an expression. */
struct unwind_saved {
    unsigned number;
    int64_t offset;
    struct unwind_expression expression;
};

/* The frame's address (the CFA) is register `base` plus `offset`, unless there is an expression. */
struct unwind_rule {
    unsigned base;
    int64_t offset;
    struct unwind_expression expression;
    bool is_outermost;
    bool is_signal; /* what it returns to was interrupted, and made no call */
    size_t saved_count;
    struct unwind_saved saved[];
};

/* The rules of one x86 file, from .eh_frame and .debug_frame. The file must outlive the table. */
struct unwind_table *unwind_table_new(const struct elf_file *file);
void unwind_table_free(struct unwind_table *table);

/* NULL when the file has no rule for this address. The table owns the rule; the caller should keep it. */
const struct unwind_rule *unwind_table_find(struct unwind_table *table, uint64_t address);
