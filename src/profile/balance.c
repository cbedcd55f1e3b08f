#include "profile/balance.h"

#include "base/error.h"
#include "profile/schema.h"

/* Wide enough for any table's sum. */
__extension__ typedef unsigned __int128 wide_sum;

/* Inclusive costs overlap, so each stands alone. Every other table divides the totals among its rows. */
static void add_costs(const struct profile *profile, enum table_id id, const struct column *column,
                      wide_sum *sums)
{
    const struct table *table = &profile_tables[id];
    struct rows rows = table_rows(profile, table, 0);
    size_t row_count = profile->cost_values.count / profile->events.count;
    g_autofree uint32_t *uses = g_new0(uint32_t, row_count);
    for (size_t i = 0; i < rows.count; i++)
        uses[field_load(rows.items + i * table->row_size + column->offset, sizeof *uses)]++;
    for (uint32_t row = 0; row < row_count; row++)
        for (size_t event = 0; uses[row] && event < profile->events.count; event++) {
            wide_sum cost = profile_costs(profile, row)[event];
            sums[event] = id == TABLE_ARCS ? MAX(sums[event], cost) : sums[event] + cost * uses[row];
        }
}

static void add_periods(const struct profile *profile, wide_sum *sums)
{
    for (size_t i = 0; i < profile->samples.count; i++)
        sums[profile->samples.items[i].event] += profile->samples.items[i].period;
}

static const struct profile_event *find_excess(const struct profile *profile, enum table_id id)
{
    const struct table *table = &profile_tables[id];
    g_autofree wide_sum *sums = g_new0(wide_sum, profile->events.count);
    if (id == TABLE_SAMPLES)
        add_periods(profile, sums);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].target == TABLE_COSTS)
            add_costs(profile, id, &table->columns[i], sums);
    for (size_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].attributed && sums[i] > profile->events.items[i].total)
            return &profile->events.items[i];
    return NULL;
}

bool profile_check_balance(const struct profile *profile, GError **error)
{
    static const enum table_id tables[] = {TABLE_SITES, TABLE_THREADS, TABLE_FRAMES,  TABLE_SAMPLES,
                                           TABLE_ARCS,  TABLE_PARTS,   TABLE_REGIONS, TABLE_PEAKS};
    for (size_t i = 0; profile->events.count && i < G_N_ELEMENTS(tables); i++) {
        const struct profile_event *event = find_excess(profile, tables[i]);
        if (event)
            return fail(error, ERROR_DAMAGED, "its %s hold more '%s' than its total",
                        profile_tables[tables[i]].name, event->name);
    }
    return true;
}
