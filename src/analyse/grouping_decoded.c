/* Groupings that decode the profile's code. */
#include "analyse/grouping.h"

#include <inttypes.h>

static void add_loop_rows(struct breakdown *breakdown, const struct listing *listing, uint32_t function)
{
    const struct profile *profile = breakdown->profile;
    struct loop_nest nest = loop_nest_find(listing);
    size_t first_row = breakdown->rows.count;
    for (size_t i = 0; i < nest.loops.count; i++) {
        const struct loop *loop = &nest.loops.items[i];
        g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, listing->function->name,
                                                loop->address - listing->function->address);
        struct breakdown_row *row =
            breakdown_add_row(breakdown, g_string_chunk_insert(breakdown->names, name));
        row->object = listing->function->object;
        row->function = function;
        row->loop = (uint32_t)ARRAY_PUSH(breakdown->loops, *loop);
        if (loop->location != PROFILE_NONE) {
            row->file = profile->locations.items[loop->location].file;
            row->line = profile->locations.items[loop->location].line;
        }
    }
    for (size_t i = 0; i < listing->steps.count; i++) {
        uint32_t site = listing->steps.items[i].site;
        if (nest.innermost[i] != PROFILE_NONE && site != PROFILE_NONE)
            breakdown_charge(breakdown, breakdown->rows.items[first_row + nest.innermost[i]].costs,
                             profile->sites.items[site].costs);
    }
    loop_nest_clear(&nest);
}

void group_by_loop(struct breakdown *breakdown)
{
    const struct profile *profile = breakdown->profile;
    struct listing listing = {0};
    g_autofree bool *done = g_new0(bool, profile->functions.count);
    for (size_t i = 0; i < profile->sites.count; i++) {
        uint32_t function = profile->sites.items[i].function;
        if (function == PROFILE_NONE || done[function])
            continue;
        done[function] = true;
        listing_decode(&listing, profile, function, LISTING_EXECUTED);
        add_loop_rows(breakdown, &listing, function);
    }
    g_free(listing.steps.items);
}

static guint hash_opcode(gconstpointer key)
{
    const struct opcode *opcode = key;
    return g_str_hash(opcode->name) + opcode->vector_bits;
}

static gboolean same_opcode(gconstpointer left, gconstpointer right)
{
    const struct opcode *a = left;
    const struct opcode *b = right;
    return a->vector_bits == b->vector_bits && g_str_equal(a->name, b->name);
}

void group_by_opcode(struct breakdown *breakdown)
{
    const struct profile *profile = breakdown->profile;
    g_autoptr(GHashTable) rows = g_hash_table_new_full(hash_opcode, same_opcode, g_free, NULL);
    for (size_t i = 0; i < profile->sites.count; i++) {
        const struct profile_site *site = &profile->sites.items[i];
        size_t size;
        const uint8_t *bytes = profile_code_at(profile, site->object, site->address, &size);
        struct opcode opcode = bytes ? opcode_classify(bytes, size) : (struct opcode){.name = "[no code]"};
        gpointer costs;
        if (!g_hash_table_lookup_extended(rows, &opcode, NULL, &costs)) {
            struct breakdown_row *row =
                breakdown_add_row(breakdown, g_string_chunk_insert(breakdown->names, opcode.name));
            row->vector_bits = opcode.vector_bits;
            costs = GUINT_TO_POINTER(row->costs);
            g_hash_table_insert(rows, g_memdup2(&opcode, sizeof opcode), costs);
        }
        breakdown_charge(breakdown, GPOINTER_TO_UINT(costs), site->costs);
    }
}
