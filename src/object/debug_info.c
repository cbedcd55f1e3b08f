#include "object/debug_info.h"

#include "object/debug_file.h"
#include "object/die_index.h"
#include "object/dwarf_image.h"
#include "object/dwarf_names.h"

#include <dwarf.h>

enum {
    MAX_NESTING = 512
};

struct debug_info {
    struct dwarf_image image, shared_image;
    struct dwarf_names *names;
    struct die_index units;
    GHashTable *functions; /* from a unit to the die_index of its functions */
};

/* The work on one stretch of code. */
struct description {
    struct debug_info *info;
    uint64_t start, end;
    struct code_origin origin;
    ARRAY(struct origin_row) lines; /* the rows before inlined calls split them */
    uint32_t *calls;                /* for each byte, its innermost inlined call plus one */
};

static void free_index(void *index)
{
    g_free(((struct die_index *)index)->ranges.items);
    g_free(index);
}

struct debug_info *debug_info_load(const struct elf_file *file, bool *lacks_memory)
{
    struct dwarf_image image = dwarf_image_load(file, lacks_memory);
    if (!image.dwarf)
        return NULL;
    struct debug_info *info = g_new(struct debug_info, 1);
    *info = (struct debug_info){.image = image,
                                .names = dwarf_names_new(),
                                .functions = g_hash_table_new_full(NULL, NULL, NULL, free_index)};
    g_autoptr(ElfFile) shared = debug_file_find_shared(file);
    if (shared) {
        info->shared_image = dwarf_image_load(shared, lacks_memory);
        dwarf_setalt(image.dwarf, info->shared_image.dwarf);
    }
    /* Clang writes no .debug_aranges, so the units themselves are asked. */
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(image.dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        if (die.addr)
            die_index_add(&info->units, &die);
    die_index_settle(&info->units);
    return info;
}

void debug_info_free(struct debug_info *info)
{
    if (!info)
        return;
    g_hash_table_unref(info->functions);
    g_free(info->units.ranges.items);
    dwarf_names_free(info->names);
    dwarf_image_clear(&info->image);
    dwarf_image_clear(&info->shared_image);
    g_free(info);
}

static void index_functions(struct die_index *index, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        switch (dwarf_tag(&die)) {
        case DW_TAG_subprogram:
            if (dwarf_hasattr(&die, DW_AT_declaration))
                break;
            die_index_add(index, &die);
            /* fall through */
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_lexical_block:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
        case DW_TAG_enumeration_type:
            index_functions(index, &die, depth + 1);
            break;
        default:
            break;
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

static const struct die_index *functions_of(struct debug_info *info, Dwarf_Die *unit)
{
    struct die_index *index = g_hash_table_lookup(info->functions, unit->cu);
    if (index)
        return index;
    index = g_new0(struct die_index, 1);
    uint8_t type = 0;
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    index_functions(index, type == DW_UT_skeleton && split.addr ? &split : unit, 0);
    die_index_settle(index);
    g_hash_table_insert(info->functions, unit->cu, index);
    return index;
}

/* Marks the bytes of an inlined instance as the next call's. Returns whether there were any. */
static bool claim_bytes(struct description *work, Dwarf_Die *instance)
{
    bool any = false;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    uint32_t mark = (uint32_t)work->origin.calls.count + 1;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(instance, at, &base, &start, &end)) > 0;) {
        start = MAX(start, work->start);
        end = MIN(end, work->end);
        if (start >= end)
            continue;
        if (!work->calls)
            work->calls = g_new0(uint32_t, work->end - work->start);
        for (uint64_t address = start; address < end; address++)
            work->calls[address - work->start] = mark;
        any = true;
    }
    return any;
}

/* Visits callers before their callees, so the innermost call claims a byte last. */
static void add_calls(struct description *work, Dwarf_Die *parent, uint32_t caller, unsigned depth)
{
    struct dwarf_names *names = work->info->names;
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_lexical_block) {
            add_calls(work, &die, caller, depth + 1);
        } else if (tag == DW_TAG_inlined_subroutine && claim_bytes(work, &die)) {
            struct inlined_call call = {dwarf_names_function(names, &die),
                                        dwarf_names_position(names, &die, DW_AT_call_file, DW_AT_call_line),
                                        caller};
            add_calls(work, &die, (uint32_t)ARRAY_PUSH(work->origin.calls, call), depth + 1);
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void add_functions(struct description *work, struct die_range unit)
{
    const struct die_index *index = functions_of(work->info, &unit.die);
    for (size_t i = die_index_next(index, unit.start);
         i < index->ranges.count && index->ranges.items[i].start < unit.end; i++) {
        Dwarf_Die die = index->ranges.items[i].die;
        if (!work->origin.definition.file)
            work->origin.definition =
                dwarf_names_position(work->info->names, &die, DW_AT_decl_file, DW_AT_decl_line);
        add_calls(work, &die, NOT_INLINED, 0);
    }
}

static uint64_t line_address(Dwarf_Lines *lines, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
    return address;
}

static struct source_position line_position(struct dwarf_names *names, Dwarf_Line *line)
{
    bool is_end = true;
    int number = 0;
    Dwarf_Files *files = NULL;
    size_t index = 0;
    if (dwarf_lineendsequence(line, &is_end) != 0 || is_end || dwarf_lineno(line, &number) != 0 ||
        dwarf_line_file(line, &files, &index) != 0)
        return (struct source_position){0};
    return (struct source_position){dwarf_names_file(names, files, index), (uint32_t)number};
}

/* Of several rows for one address the last holds, as in addr2line. */
static void add_line(struct description *work, uint64_t address, struct source_position position)
{
    if (work->lines.count && work->lines.items[work->lines.count - 1].address == address)
        work->lines.count--;
    ARRAY_PUSH(work->lines, (struct origin_row){address, position, NOT_INLINED});
}

static void add_lines(struct description *work, struct die_range unit)
{
    Dwarf_Lines *lines = NULL;
    size_t count = 0;
    if (dwarf_getsrclines(&unit.die, &lines, &count) != 0)
        return;
    size_t low = 0;
    for (size_t high = count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(line_address(lines, middle) <= unit.start ? &low : &high) = middle;
    }
    for (size_t i = low; i < count && line_address(lines, i) < unit.end; i++)
        add_line(work, MAX(line_address(lines, i), unit.start),
                 line_position(work->info->names, dwarf_onesrcline(lines, i)));
    if (unit.end < work->end)
        add_line(work, unit.end, (struct source_position){0});
}

/* Starts a row wherever the line or the inlined call changes. */
static void make_rows(struct description *work)
{
    for (size_t i = 0; i < work->lines.count; i++) {
        struct origin_row row = work->lines.items[i];
        uint64_t end = i + 1 < work->lines.count ? work->lines.items[i + 1].address : work->end;
        while (row.address < end) {
            row.call = work->calls ? work->calls[row.address - work->start] - 1 : NOT_INLINED;
            ARRAY_PUSH(work->origin.rows, row);
            if (!work->calls)
                break;
            while (row.address < end && work->calls[row.address - work->start] - 1 == row.call)
                row.address++;
        }
    }
}

struct code_origin debug_info_describe(struct debug_info *info, uint64_t address, uint64_t size)
{
    struct description work = {.info = info, .start = address, .end = address + size};
    for (size_t i = die_index_next(&info->units, address);
         i < info->units.ranges.count && info->units.ranges.items[i].start < work.end; i++) {
        struct die_range unit = info->units.ranges.items[i];
        unit.start = MAX(unit.start, work.start);
        unit.end = MIN(unit.end, work.end);
        add_lines(&work, unit);
        add_functions(&work, unit);
    }
    make_rows(&work);
    g_free(work.lines.items);
    g_free(work.calls);
    return work.origin;
}
