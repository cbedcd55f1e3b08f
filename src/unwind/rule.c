#include "unwind/rule.h"

#include <dwarf.h>
#include <stdlib.h>

struct unwind_table {
    const struct elf_file *file;
    Dwarf_CFI *exception_frames;
    Dwarf *debug_info;
    bool debug_info_tried;
    GPtrArray *allocations;
};

struct unwind_table *unwind_table_new(const struct elf_file *file)
{
    struct unwind_table *table = g_new(struct unwind_table, 1);
    *table = (struct unwind_table){.file = file,
                                   .exception_frames = dwarf_getcfi_elf(file->elf),
                                   .allocations = g_ptr_array_new_with_free_func(g_free)};
    return table;
}

void unwind_table_free(struct unwind_table *table)
{
    if (!table)
        return;
    dwarf_cfi_end(table->exception_frames);
    dwarf_end(table->debug_info);
    g_ptr_array_unref(table->allocations);
    g_free(table);
}

/* Opening the debug information can mean decompressing all of it, so that waits until it is needed. */
static Dwarf_Frame *find_frame(struct unwind_table *table, uint64_t address)
{
    Dwarf_Frame *frame = NULL;
    if (dwarf_cfi_addrframe(table->exception_frames, address, &frame) == 0)
        return frame;
    if (!table->debug_info_tried &&
        (elf_file_section(table->file, ".debug_frame") || elf_file_section(table->file, ".zdebug_frame")))
        table->debug_info = dwarf_begin_elf(table->file->elf, DWARF_C_READ, NULL);
    table->debug_info_tried = true;
    return dwarf_cfi_addrframe(dwarf_getcfi(table->debug_info), address, &frame) == 0 ? frame : NULL;
}

static void *keep(struct unwind_table *table, void *allocation)
{
    g_ptr_array_add(table->allocations, allocation);
    return allocation;
}

static struct unwind_expression copy_expression(struct unwind_table *table, const Dwarf_Op *operations,
                                                size_t count)
{
    return (struct unwind_expression){keep(table, g_memdup2(operations, count * sizeof *operations)), count};
}

/* False for a register that the function leaves alone, or that cannot be recovered. */
static bool read_saved(struct unwind_table *table, Dwarf_Frame *frame, unsigned number,
                       struct unwind_saved *saved)
{
    Dwarf_Op room[3];
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (dwarf_frame_register(frame, (int)number, room, &operations, &count) != 0 || count == 0)
        return false;
    bool from_frame = operations[0].atom == DW_OP_call_frame_cfa;
    *saved = (struct unwind_saved){.number = number};
    if (from_frame && count == 2 && operations[1].atom == DW_OP_stack_value)
        return false; /* the stack pointer's usual rule, which every step applies */
    if (from_frame && count == 2 && operations[1].atom == DW_OP_plus_uconst)
        saved->offset = (int64_t)operations[1].number;
    else if (!from_frame || count > 1)
        saved->expression = copy_expression(table, operations, count);
    return true;
}

static const struct unwind_rule *make_rule(struct unwind_table *table, Dwarf_Frame *frame)
{
    bool is_signal = false;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (return_column < 0 || return_column >= UNWIND_REGISTER_COUNT ||
        dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0)
        return NULL;

    struct unwind_saved saved[UNWIND_REGISTER_COUNT];
    size_t saved_count = 0;
    for (unsigned number = 0; number <= (unsigned)return_column; number++)
        saved_count += read_saved(table, frame, number, &saved[saved_count]);
    struct unwind_rule *rule = keep(table, g_malloc0(sizeof *rule + saved_count * sizeof *saved));
    rule->is_signal = is_signal;
    rule->is_outermost = !saved_count || saved[saved_count - 1].number != (unsigned)return_column;
    for (; rule->saved_count < saved_count; rule->saved_count++)
        rule->saved[rule->saved_count] = saved[rule->saved_count];
    if (count == 1 && operations->atom == DW_OP_bregx && operations->number < UNWIND_REGISTER_COUNT) {
        rule->base = (unsigned)operations->number;
        rule->offset = (int64_t)operations->number2;
    } else {
        rule->expression = copy_expression(table, operations, count);
    }
    return rule;
}

const struct unwind_rule *unwind_table_find(struct unwind_table *table, uint64_t address)
{
    Dwarf_Frame *frame = find_frame(table, address);
    const struct unwind_rule *rule = frame ? make_rule(table, frame) : NULL;
    free(frame);
    return rule;
}
