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
    DIRECTORY_SIZE = 1 << 14,
    WAY_BITS = 16,
};

/* No access is near this address. Zero would do as well, except in the first entry. */
#define DIRECTORY_VACANT (1ULL << 63)

struct directory_entry {
    uint64_t address; /* of the line's first byte */
    uint64_t *stamp;
};

struct first_level_way {
    uint64_t tag; /* its line's number plus one, or zero */
    uint64_t stamp;
};

struct first_level {
    struct cache_shape shape;
    struct first_level_way *ways;
    struct directory_entry directory[DIRECTORY_SIZE];
};

/* Takes zeroed memory. */
void first_level_init(struct first_level *cache, struct cache_geometry geometry);
void first_level_clear(struct first_level *cache);

/* Each says whether it missed. Times start above zero, and only grow. */
bool first_level_search(struct first_level *cache, uint64_t line, uint64_t time);

/* The same, for a caller that knows the number of ways and so gets straight code. */
G_ALWAYS_INLINE static inline bool first_level_search_ways(struct first_level *cache, unsigned ways,
                                                           uint64_t line, uint64_t time)
{
    struct first_level_way *set = cache->ways + cache_set_number(&cache->shape, line) * ways;
    struct directory_entry *entry = &cache->directory[line % DIRECTORY_SIZE];
    uint64_t oldest = UINT64_MAX; /* a stamp, and below it its way */
#pragma GCC unroll 12
    for (unsigned way = 0; way < ways; way++) {
        if (G_UNLIKELY(set[way].tag == line + 1)) {
            set[way].stamp = time;
            *entry = (struct directory_entry){line << cache->shape.line_bits, &set[way].stamp};
            return false;
        }
        oldest = MIN(oldest, set[way].stamp << WAY_BITS | way);
    }
    struct first_level_way *victim = set + oldest % (1 << WAY_BITS);
    /* If the entry is another line's by now, that line is merely searched for once more. */
    cache->directory[(victim->tag - 1) % DIRECTORY_SIZE].address = DIRECTORY_VACANT;
    *victim = (struct first_level_way){line + 1, time};
    *entry = (struct directory_entry){line << cache->shape.line_bits, &victim->stamp};
    return true;
}

static inline bool first_level_touch(struct first_level *cache, uint64_t line, uint64_t time)
{
    const struct directory_entry *entry = &cache->directory[line % DIRECTORY_SIZE];
    if (entry->address != line << cache->shape.line_bits)
        return first_level_search(cache, line, time);
    *entry->stamp = time;
    return false;
}

static inline bool first_level_access(struct first_level *cache, uint64_t address, uint32_t size,
                                      uint64_t *clock)
{
    uint64_t first = address >> cache->shape.line_bits;
    uint64_t last = (address + size - 1) >> cache->shape.line_bits;
    bool missed = first_level_touch(cache, first, ++*clock);
    return (G_UNLIKELY(last != first) && first_level_touch(cache, last, ++*clock)) || missed;
}
