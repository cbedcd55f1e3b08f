#include "model/first_level.h"

/* A stamp that no cache reads, so that every entry with an address can be followed. */
static uint64_t unread_stamp;

void first_level_init(struct first_level *cache, struct cache_geometry geometry)
{
    cache->shape = cache_shape_of(geometry);
    cache->ways = g_new0(struct first_level_way, geometry.size / geometry.line);
    cache->directory[0] = (struct directory_entry){DIRECTORY_VACANT, &unread_stamp};
}

void first_level_clear(struct first_level *cache)
{
    g_clear_pointer(&cache->ways, g_free);
}

bool first_level_search(struct first_level *cache, uint64_t line, uint64_t time)
{
    return first_level_search_ways(cache, cache->shape.ways, line, time);
}
