#include "model/cache.h"

#include "model/geometry.h"

void cache_init(struct cache *cache, struct cache_geometry geometry)
{
    *cache = (struct cache){0};
    if (geometry.size)
        *cache = (struct cache){g_new0(uint64_t, geometry.size / geometry.line), geometry_sets(geometry),
                                geometry.ways, (uint32_t)__builtin_ctz(geometry.line)};
}

void cache_clear(struct cache *cache)
{
    g_clear_pointer(&cache->tags, g_free);
}
