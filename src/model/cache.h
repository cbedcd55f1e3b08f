/* A set-associative cache with exact LRU replacement: each set lists its lines, the most recent first. */
#pragma once

#include "model/model.h"

struct cache {
    uint64_t *tags; /* a line's number plus one, or zero; NULL for a level that the model lacks */
    uint64_t sets;
    uint32_t ways, line_bits;
};

void cache_init(struct cache *cache, struct cache_geometry geometry);
void cache_clear(struct cache *cache);

static inline uint64_t *cache_set(const struct cache *cache, uint64_t line)
{
    uint64_t mask = cache->sets - 1;
    return cache->tags + (G_UNLIKELY(cache->sets & mask) ? line % cache->sets : line & mask) * cache->ways;
}

/* Each says whether it missed. */
static inline bool cache_touch(struct cache *cache, uint64_t line)
{
    uint64_t *set = cache_set(cache, line);
    uint64_t moving = line + 1;
    for (uint32_t way = 0, ways = cache->ways; way < ways; way++) {
        uint64_t displaced = set[way];
        set[way] = moving;
        if (displaced == line + 1)
            return false;
        moving = displaced;
    }
    return true;
}

static inline bool cache_access(struct cache *cache, uint64_t address, uint32_t size)
{
    uint64_t first = address >> cache->line_bits;
    uint64_t last = (address + size - 1) >> cache->line_bits;
    bool missed = cache_touch(cache, first);
    return (G_UNLIKELY(last != first) && cache_touch(cache, last)) || missed;
}
