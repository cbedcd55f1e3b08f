/*
 * Functions match by object and stable name. Static functions that share a name are told apart by their
 * files. Functions without symbols move whenever their object is rebuilt, so they match by shape.
 */
#include "compare/matching.h"

#include "analyse/names.h"
#include "analyse/stable_name.h"
#include "disasm/instruction.h"

#include <inttypes.h>

/* The functions that have one key. */
struct claim {
    const char *file[DIFF_SIDES]; /* of the first one */
    uint32_t count[DIFF_SIDES];
    bool several_files;
    uint32_t row;
};

struct matcher {
    struct diff *diff;
    uint32_t *group_of[DIFF_SIDES];
    GHashTable *claims;
    GHashTable *builds[DIFF_SIDES];
};

static struct claim *claim_for(struct matcher *matcher, char *key)
{
    struct claim *claim = g_hash_table_lookup(matcher->claims, key);
    if (claim) {
        g_free(key);
        return claim;
    }
    claim = g_new0(struct claim, 1);
    claim->row = PROFILE_NONE;
    g_hash_table_insert(matcher->claims, key, claim);
    return claim;
}

/* A hash of the lengths and first bytes of its instructions, which no relocation changes. */
static uint64_t shape_of(const struct profile *profile, const struct profile_function *function)
{
    size_t size;
    const uint8_t *code = profile_code_at(profile, function->object, function->address, &size);
    size = MIN(size, function->size);
    uint64_t hash = function->size;
    for (size_t at = 0, length; at < size; at += length) {
        length =
            instruction_decode_as(profile->objects.items[function->object].narrow, code + at, size - at, 0)
                .length;
        hash = (hash ^ (length << 8 | code[at])) * 0x100000001b3U;
    }
    return hash;
}

static const char *home_file(const struct profile *profile, const struct profile_function *function)
{
    return function->location == PROFILE_NONE
               ? NULL
               : file_name(profile, profile->locations.items[function->location].file);
}

static bool goes_by_shape(const struct matcher *matcher, enum diff_side side,
                          const struct profile_function *function)
{
    const char *build = matcher->diff->profile[side]->objects.items[function->object].build_id;
    return function_is_unnamed(function) && !(build && g_hash_table_contains(matcher->builds[!side], build));
}

static struct claim *claim_name(struct matcher *matcher, enum diff_side side,
                                const struct profile_function *function, const char *file)
{
    g_autofree char *name = stable_function_name(function->name);
    return claim_for(matcher, g_strdup_printf("%u/%s/%s", matcher->group_of[side][function->object],
                                              file ? file : "", name));
}

static struct claim *first_claim(struct matcher *matcher, enum diff_side side,
                                 const struct profile_function *function)
{
    const struct profile *profile = matcher->diff->profile[side];
    struct claim *claim =
        goes_by_shape(matcher, side, function)
            ? claim_for(matcher, g_strdup_printf("%u#%" PRIx64, matcher->group_of[side][function->object],
                                                 shape_of(profile, function)))
            : claim_name(matcher, side, function, NULL);
    const char *file = home_file(profile, function);
    claim->count[side]++;
    if (!claim->file[side])
        claim->file[side] = file;
    claim->several_files |= file && !g_str_equal(file, claim->file[side]);
    return claim;
}

static uint32_t row_for(struct matcher *matcher, enum diff_side side, uint32_t index, struct claim *claim)
{
    struct diff *diff = matcher->diff;
    const struct profile *profile = diff->profile[side];
    const struct profile_function *function = &profile->functions.items[index];
    const char *file = home_file(profile, function);
    if (goes_by_shape(matcher, side, function) && !(claim->count[DIFF_OLD] && claim->count[DIFF_NEW]))
        claim = claim_name(matcher, side, function, NULL);
    else if (claim->several_files && file)
        claim = claim_name(matcher, side, function, file);
    if (claim->row == PROFILE_NONE)
        claim->row = diff_add_row(diff, DIFF_FUNCTIONS, NULL);
    struct diff_row *row = &diff->rows[DIFF_FUNCTIONS].items[claim->row];
    if (row->function[side] == PROFILE_NONE ||
        function->size > profile->functions.items[row->function[side]].size) {
        g_autofree char *name = stable_function_name(function->name);
        row->name = g_string_chunk_insert(diff->strings, name);
        row->object = object_name(profile, function->object);
        row->file = file ? file : row->file;
        row->function[side] = index;
        row->line[side] = file ? profile->locations.items[function->location].line : 0;
    }
    return claim->row;
}

static void charge_sites(struct diff *diff, enum diff_side side, const uint32_t *row_of)
{
    const struct profile *profile = diff->profile[side];
    for (size_t i = 0; i < profile->sites.count; i++) {
        const struct profile_site *site = &profile->sites.items[i];
        diff_charge(diff, &diff->rows[DIFF_FUNCTIONS].items[row_of[site->function]], side,
                    profile_costs(profile, site->costs));
    }
}

static GHashTable *build_ids(const struct profile *profile)
{
    GHashTable *builds = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < profile->objects.count; i++)
        if (profile->objects.items[i].build_id)
            g_hash_table_add(builds, (gpointer)profile->objects.items[i].build_id);
    return builds;
}

void match_functions(struct diff *diff, uint32_t *row_of[DIFF_SIDES])
{
    g_autoptr(GHashTable) claims = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) old_builds = build_ids(diff->profile[DIFF_OLD]);
    g_autoptr(GHashTable) new_builds = build_ids(diff->profile[DIFF_NEW]);
    struct matcher matcher = {diff, .claims = claims, .builds = {old_builds, new_builds}};
    match_objects(diff, matcher.group_of);

    g_autoptr(GPtrArray) first_claims = g_ptr_array_new();
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        for (size_t i = 0; i < diff->profile[side]->functions.count; i++)
            g_ptr_array_add(first_claims,
                            first_claim(&matcher, side, &diff->profile[side]->functions.items[i]));
    size_t next = 0;
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        size_t count = diff->profile[side]->functions.count;
        row_of[side] = g_new0(uint32_t, count + 1);
        for (uint32_t i = 0; i < count; i++)
            row_of[side][i] = row_for(&matcher, side, i, first_claims->pdata[next++]);
        charge_sites(diff, side, row_of[side]);
        g_free(matcher.group_of[side]);
    }
}
