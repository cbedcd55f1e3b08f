/* DWARF entries, such as units or functions, by the addresses that they cover. */
#pragma once

#include "base/array.h"

#include <elfutils/libdw.h>

struct die_range {
    uint64_t start, end;
    Dwarf_Die die;
};

struct die_index {
    ARRAY(struct die_range) ranges;
};

/* Adds each range of `die`, except those of code that the linker discarded. */
void die_index_add(struct die_index *index, Dwarf_Die *die);

/* Sorts the ranges and makes them disjoint. Of two that overlap, the earlier keeps its addresses. */
void die_index_settle(struct die_index *index);

/* The position of the first range that ends after `address`, or the number of ranges. */
size_t die_index_next(const struct die_index *index, uint64_t address);
