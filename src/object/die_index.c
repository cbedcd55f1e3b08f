#include "object/die_index.h"

#include <stdlib.h>

void die_index_add(struct die_index *index, Dwarf_Die *die)
{
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    /* Linkers move discarded code to address 0, 1 or -1. */
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start > 1 && start < end)
            ARRAY_PUSH(index->ranges, (struct die_range){start, end, *die});
}

static int compare_ranges(const void *left, const void *right)
{
    const struct die_range *a = left;
    const struct die_range *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return ((uintptr_t)a->die.addr > (uintptr_t)b->die.addr) -
           ((uintptr_t)a->die.addr < (uintptr_t)b->die.addr);
}

void die_index_settle(struct die_index *index)
{
    struct die_range *ranges = index->ranges.items;
    if (!ranges)
        return;
    qsort(ranges, index->ranges.count, sizeof *ranges, compare_ranges);
    size_t kept = 0;
    for (size_t i = 0; i < index->ranges.count; i++) {
        if (kept)
            ranges[i].start = MAX(ranges[i].start, ranges[kept - 1].end);
        if (ranges[i].start < ranges[i].end)
            ranges[kept++] = ranges[i];
    }
    index->ranges.count = kept;
}

size_t die_index_next(const struct die_index *index, uint64_t address)
{
    size_t low = 0;
    size_t high = index->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->ranges.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
