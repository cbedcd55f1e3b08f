/*
 * The same cache as cache.h, arranged so that a hit in any way costs one comparison and one store.
 *
 * Lines stay in their ways, each of which has the time of its last use. A directory, indexed by the low
 * bits of a line's number, leads straight to that stamp. It holds only resident lines, but not all of
 * them, since two may want one entry; so whoever finds nothing there searches the set.
 */
#pragma once

#include "model/cache.h"

enum {
    DIRECTORY_SIZE = 1 << 14
};

/* No access is near this address. Zero would do as well, except in the first entry. */
#define DIRECTORY_VACANT (1ULL << 63)

struct directory_entry {
    uint64_t address; /* of the line's first byte */
    uint64_t *stamp;
};

struct first_level {
    struct cache lines;
    uint64_t *stamps; /* beside lines.tags */
    struct directory_entry directory[DIRECTORY_SIZE];
};

/* Takes zeroed memory. */
void first_level_init(struct first_level *cache, struct cache_geometry geometry);
void first_level_clear(struct first_level *cache);

/* Each says whether it missed. Times start above zero, and only grow. */
bool first_level_search(struct first_level *cache, uint64_t line, uint64_t time);

static inline bool first_level_touch(struct first_level *cache, uint64_t line, uint64_t time)
{
    const struct directory_entry *entry = &cache->directory[line % DIRECTORY_SIZE];
    if (entry->address != line << cache->lines.line_bits)
        return first_level_search(cache, line, time);
    *entry->stamp = time;
    return false;
}

static inline bool first_level_access(struct first_level *cache, uint64_t address, uint32_t size,
                                      uint64_t *clock)
{
    uint64_t first = address >> cache->lines.line_bits;
    uint64_t last = (address + size - 1) >> cache->lines.line_bits;
    bool missed = first_level_touch(cache, first, ++*clock);
    return (G_UNLIKELY(last != first) && first_level_touch(cache, last, ++*clock)) || missed;
}
