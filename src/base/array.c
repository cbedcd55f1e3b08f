#include "base/array.h"

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = MAX(MAX(needed, *capacity * 2), 4);
    return g_realloc_n(items, *capacity, item_size);
}
