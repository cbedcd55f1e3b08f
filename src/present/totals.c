#include "present/totals.h"

#include <math.h>
#include <string.h>

void totals_clear(struct totals *totals)
{
    g_free(totals->events.items);
    g_free(totals->metrics.items);
    *totals = (struct totals){0};
}

static struct total mean_of_event(const struct totals *runs, size_t count, size_t event)
{
    struct total mean = runs->events.items[event];
    long double sum = 0;
    long double squares = 0;
    uint64_t running = 0;
    mean.least = mean.most = mean.value;
    for (size_t i = 0; i < count; i++) {
        const struct total *one = &runs[i].events.items[event];
        if (one->source == SOURCE_MISSING)
            return *one;
        sum += one->value;
        running += one->running_ns;
        mean.share = MIN(mean.share, one->share);
        mean.least = MIN(mean.least, one->value);
        mean.most = MAX(mean.most, one->value);
    }
    for (size_t i = 0; i < count; i++)
        squares += powl(runs[i].events.items[event].value - sum / count, 2);
    mean.value = (uint64_t)roundl(sum / count);
    mean.running_ns = running / count;
    mean.deviation = count > 1 ? (double)sqrtl(squares / (count - 1)) : 0;
    return mean;
}

struct totals totals_mean(const struct totals *runs, size_t count)
{
    struct totals mean = {.runs = count};
    for (size_t i = 0; i < count; i++)
        mean.elapsed_ns += runs[i].elapsed_ns / count;
    for (size_t event = 0; count && event < runs->events.count; event++)
        ARRAY_PUSH(mean.events, mean_of_event(runs, count, event));
    return mean;
}

/* Of the rows for one event, the first whose denominator was counted. NULL is the wall clock. */
static const struct {
    const char *part, *whole;
    double factor;
    const char *unit;
} ratios[] = {
    {"task-clock", NULL, 1, "CPUs busy"},
    {"cycles", "task-clock", 1, "GHz"},
    {"instructions", "cycles", 1, "per cycle"},
    {"stalled-cycles-frontend", "cycles", 100, "% of cycles"},
    {"stalled-cycles-backend", "cycles", 100, "% of cycles"},
    {"loads", "instructions", 100, "% of instructions"},
    {"stores", "instructions", 100, "% of instructions"},
    {"branches", "instructions", 100, "% of instructions"},
    {"conditional-branches", "branches", 100, "% of branches"},
    {"taken-branches", "branches", 100, "% of branches"},
    {"calls", "branches", 100, "% of branches"},
    {"branch-misses", "branches", 100, "% of branches"},
    {"cache-misses", "cache-references", 100, "% of cache-references"},
    {"L1-icache-load-misses", "instructions", 100, "% of instructions"},
    {"L1-dcache-load-misses", "L1-dcache-loads", 100, "% of L1-dcache-loads"},
    {"L1-dcache-load-misses", "loads", 100, "% of loads"},
    {"L1-dcache-store-misses", "stores", 100, "% of stores"},
    {"LLC-fetch-misses", "instructions", 100, "% of instructions"},
    {"LLC-load-misses", "LLC-loads", 100, "% of LLC-loads"},
    {"LLC-load-misses", "loads", 100, "% of loads"},
    {"LLC-store-misses", "stores", 100, "% of stores"},
    {"dTLB-load-misses", "loads", 100, "% of loads"},
};

static uint64_t value_of(const struct totals *totals, const char *name, const char *modifiers)
{
    g_autofree char *full = g_strconcat(name, modifiers, NULL);
    for (size_t i = 0; i < totals->events.count; i++)
        if (g_str_equal(totals->events.items[i].name, full) &&
            totals->events.items[i].source != SOURCE_MISSING)
            return totals->events.items[i].value;
    return 0;
}

struct ratio totals_ratio(const struct totals *totals, const struct total *event)
{
    g_autofree char *name = g_strndup(event->name, strcspn(event->name, ":"));
    for (size_t i = 0; event->source != SOURCE_MISSING && i < G_N_ELEMENTS(ratios); i++) {
        if (!g_str_equal(name, ratios[i].part))
            continue;
        uint64_t whole = ratios[i].whole ? value_of(totals, ratios[i].whole, event->name + strlen(name))
                                         : totals->elapsed_ns;
        if (whole)
            return (struct ratio){ratios[i].factor * (double)event->value / (double)whole, ratios[i].unit};
    }
    return (struct ratio){0};
}
