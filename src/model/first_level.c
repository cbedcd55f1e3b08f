#include "model/first_level.h"

/* A stamp that no cache reads, so that every entry with an address can be followed. */
static uint64_t unread_stamp;

void first_level_init(struct first_level *cache, struct cache_geometry geometry)
{
    cache_init(&cache->lines, geometry);
    cache->stamps = g_new0(uint64_t, geometry.size / geometry.line);
    cache->directory[0] = (struct directory_entry){DIRECTORY_VACANT, &unread_stamp};
}

void first_level_clear(struct first_level *cache)
{
    cache_clear(&cache->lines);
    g_clear_pointer(&cache->stamps, g_free);
}

bool first_level_search(struct first_level *cache, uint64_t line, uint64_t time)
{
    uint64_t *tags = cache_set(&cache->lines, line);
    uint64_t *stamps = cache->stamps + (tags - cache->lines.tags);
    /* The way that holds the line counts as the oldest. Which one wins is random, so nothing branches. */
    uint64_t least = UINT64_MAX;
    uint64_t chosen = 0;
    for (uint64_t way = 0; way < cache->lines.ways; way++) {
        uint64_t age = stamps[way] & -(uint64_t)(tags[way] != line + 1);
        chosen = age < least ? way : chosen;
        least = MIN(age, least);
    }
    bool missed = tags[chosen] != line + 1;
    struct directory_entry *evicted = &cache->directory[(tags[chosen] - 1) % DIRECTORY_SIZE];
    if (evicted->stamp == &stamps[chosen])
        evicted->address = DIRECTORY_VACANT;
    tags[chosen] = line + 1;
    stamps[chosen] = time;
    cache->directory[line % DIRECTORY_SIZE] =
        (struct directory_entry){line << cache->lines.line_bits, &stamps[chosen]};
    return missed;
}
