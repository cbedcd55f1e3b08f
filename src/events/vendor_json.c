#include "events/vendor_json.h"

#include "events/names.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static const char *text_or(const json_t *item, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(item, key));
    return text && *text ? text : otherwise;
}

/* Of a list such as "0xB7, 0xBB", the first: the kernel moves to the other by itself. */
static uint64_t number(const json_t *item, const char *key)
{
    const json_t *value = json_object_get(item, key);
    return json_is_integer(value) ? (uint64_t)json_integer_value(value)
                                  : g_ascii_strtoull(text_or(item, key, "0"), NULL, 0);
}

static const char *description_of(const json_t *item)
{
    return text_or(item, "PublicDescription",
                   text_or(item, "BriefDescription", text_or(item, "Description", "")));
}

/* The files give fixed counters made-up codes, and Linux wants those of the equivalent events. */
static uint64_t fixed_code(const char *name, uint64_t mask)
{
    if (event_names_equal(name, "INST_RETIRED.ANY"))
        return 0xc0;
    if (event_name_among(name, "CPU_CLK_UNHALTED.THREAD CPU_CLK_UNHALTED.CORE CPU_CLK_UNHALTED.THREAD_ANY"))
        return 0x3c;
    return event_names_equal(name, "CPU_CLK_UNHALTED.REF") ? 0x300 : mask << 8;
}

static uint64_t core_config(const json_t *item, const char *name)
{
    uint64_t code = number(item, "EventCode");
    uint64_t mask = number(item, "UMask") | number(item, "UMaskExt") << 8;
    uint64_t config = code ? (code & 0xff) | code >> 8 << 32 | (mask & 0xff) << 8 | mask >> 8 << 40
                           : fixed_code(name, mask);
    return config | SELECT_CMASK(number(item, "CounterMask")) | number(item, "Equal") << 36 |
           (number(item, "Invert") ? SELECT_INVERT : 0) | (number(item, "EdgeDetect") ? SELECT_EDGE : 0) |
           (number(item, "AnyThread") ? SELECT_ANY_THREAD : 0);
}

static char *uncore_terms(const json_t *item)
{
    static const char *const fields[][2] = {
        {"PortMask", "ch_mask"},      {"FCMask", "fc_mask"},
        {"CounterMask", "cmask"},     {"Invert", "inv"},
        {"EdgeDetect", "edge"},       {"RdWrMask", "rdwrmask"},
        {"EnAllCores", "enallcores"}, {"EnAllSlices", "enallslices"},
        {"SliceId", "sliceid"},       {"ThreadMask", "threadmask"},
    };
    bool fixed = g_ascii_strcasecmp(text_or(item, "Counter", ""), "FIXED") == 0;
    bool has_ports = number(item, "PortMask") || number(item, "FCMask"); /* which UMaskExt repeats */
    uint64_t mask = number(item, "UMask") | (has_ports ? 0 : number(item, "UMaskExt") << 8);
    GString *terms = g_string_new(NULL);
    g_string_printf(terms, "event=0x%" PRIx64,
                    fixed ? 0xff : number(item, "EventCode") | number(item, "ExtSel") << 8);
    if (mask && !fixed)
        g_string_append_printf(terms, ",umask=0x%" PRIx64, mask);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (number(item, fields[i][0]))
            g_string_append_printf(terms, ",%s=0x%" PRIx64, fields[i][1], number(item, fields[i][0]));
    if (strchr(text_or(item, "Filter", ""), '='))
        g_string_append_printf(terms, ",%s", text_or(item, "Filter", ""));
    return g_string_free(terms, FALSE);
}

static char *uncore_pmu(const char *unit)
{
    static const char *const names[][2] = {
        {"L3PMC", "amd_l3"},    {"DFPMC", "amd_df"},      {"UMCPMC", "amd_umc"},    {"CBO", "uncore_cbox"},
        {"SBO", "uncore_sbox"}, {"QPI LL", "uncore_qpi"}, {"UPI LL", "uncore_upi"}, {"iMPH-U", "uncore_arb"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(unit, names[i][0]))
            return g_strdup(names[i][1]);
    g_autofree char *lower = g_ascii_strdown(unit, -1);
    return g_strconcat("uncore_", lower, NULL);
}

static void add_event(struct entries *entries, const json_t *item, const char *pmu, const char *origin)
{
    const char *unit = text_or(item, "Unit", "cpu");
    bool core = g_str_has_prefix(unit, "cpu");
    const char *allowed = text_or(item, "Counter", NULL);
    g_autofree char *counters =
        allowed ? g_strconcat(allowed, number(item, "TakenAlone") ? "; with no other event" : "", NULL)
                : NULL;
    g_autofree char *box = core ? NULL : uncore_pmu(unit);
    g_autofree char *terms = core ? NULL : uncore_terms(item);
    struct entry entry = {text_or(item, "EventName", ""), description_of(item), box, .terms = terms,
                          .counters = counters,           .origin = origin};
    if (core) {
        entry.pmu = g_str_equal(unit, "cpu") ? pmu : unit;
        entry.config = core_config(item, entry.name);
        entry.config1 = number(item, "MSRValue");
    }
    entries_add_event(entries, entry);
}

/* Appends what an alias of Intel's stands for, as one name in a formula. */
static void append_meaning(GString *formula, const char *meaning)
{
    for (; *meaning; meaning++) {
        if (!g_ascii_isalnum(*meaning) && !strchr("_.:", *meaning))
            g_string_append_c(formula, '\\');
        g_string_append_c(formula, *meaning);
    }
}

static void add_aliases(GHashTable *aliases, const json_t *list, const char *key, const json_t *metrics)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *meaning = text_or(json_array_get(list, i), key, "");
        for (size_t j = 0; j < json_array_size(metrics); j++) /* thresholds use the metrics' old names */
            if (g_str_equal(meaning, text_or(json_array_get(metrics, j), "LegacyName", "")))
                meaning = text_or(json_array_get(metrics, j), "MetricName", "");
        g_hash_table_insert(aliases, (char *)text_or(json_array_get(list, i), "Alias", ""), (char *)meaning);
    }
}

/* Rewrites the item's formula with names in place of its aliases, as Linux's files have it. */
static char *expand_formula(const json_t *item, const json_t *metrics)
{
    const char *text = text_or(item, "Formula", NULL);
    if (!text)
        return NULL;
    g_autoptr(GHashTable) aliases = g_hash_table_new(g_str_hash, g_str_equal);
    add_aliases(aliases, json_object_get(item, "Events"), "Name", NULL);
    add_aliases(aliases, json_object_get(item, "Constants"), "Name", NULL);
    add_aliases(aliases, json_object_get(item, "ThresholdMetrics"), "Value", metrics);
    GString *formula = g_string_new(NULL);
    while (*text) {
        size_t length = MAX(1, strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_."));
        g_autofree char *word = g_strndup(text, length);
        const char *meaning = g_hash_table_lookup(aliases, word);
        if (meaning)
            append_meaning(formula, meaning);
        else
            g_string_append(formula, word);
        text += length;
    }
    return g_string_free(formula, FALSE);
}

static void add_metric(struct entries *entries, const json_t *item, const json_t *metrics)
{
    g_autofree char *formula = expand_formula(item, NULL);
    g_autofree char *alarm = expand_formula(json_object_get(item, "Threshold"), metrics);
    g_autofree char *groups = g_strdelimit(g_strdup(text_or(item, "MetricGroup", "")), ";", ' ');
    char *unit;
    double scale = g_ascii_strtod(text_or(item, "ScaleUnit", "1"), &unit);
    const char *measure = text_or(item, "UnitOfMeasure", unit);
    if (!formula && g_str_equal(text_or(item, "Unit", ""), "cpu_atom"))
        return; /* the big cores have metrics of the same names */
    entries_add_metric(entries, (struct metric){
                                    .name = text_or(item, "MetricName", ""),
                                    .description = description_of(item),
                                    .formula = formula ? formula : text_or(item, "MetricExpr", ""),
                                    .groups = groups,
                                    .parent = text_or(item, "ParentCategory", NULL),
                                    .alarm = alarm ? alarm : text_or(item, "MetricThreshold", NULL),
                                    .scale = scale ? scale : 1,
                                    .unit = g_str_equal(measure, "percent") ? "%" : measure,
                                });
}

bool vendor_json_load(struct entries *entries, const char *path, const char *pmu, GError **error)
{
    json_error_t problem;
    g_autoptr(json_t) root = json_load_file(path, 0, &problem);
    if (!root)
        return fail(error, ERROR_DAMAGED, "%s:%d: %s; fetch the file again", path, problem.line,
                    problem.text);
    g_autofree char *origin = g_path_get_basename(path);
    const json_t *lists[] = {root, json_object_get(root, "Events"), json_object_get(root, "Metrics")};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (size_t i = 0; i < json_array_size(lists[list]); i++) {
            const json_t *item = json_array_get(lists[list], i);
            if (text_or(item, "EventName", NULL))
                add_event(entries, item, pmu, origin);
            else if (text_or(item, "MetricName", NULL))
                add_metric(entries, item, lists[list]);
        }
    return true;
}
