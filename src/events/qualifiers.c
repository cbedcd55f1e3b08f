#include "events/qualifiers.h"

#include "base/suggest.h"
#include "events/names.h"
#include "events/offcore.h"

#include <string.h>

#define PERF_LETTERS "ukhpPGHIDS"

/* The core's fields, for when the kernel has no PMU to describe them. */
static const struct field {
    const char *name;
    const char *aliases; /* libpmc's and libpfm4's */
    enum core_design designs;
    const char *format;
} fields[] = {
    {"event", "", CORES_AMD, "config:0-7,32-35"},
    {"event", "", ~CORES_AMD, "config:0-7"},
    {"umask", "", CORES_INTEL, "config:8-15,40-47"},
    {"umask", "", ~CORES_INTEL, "config:8-15"},
    {"edge", "e", ~0, "config:18"},
    {"pc", "", ~CORES_AMD, "config:19"},
    {"any", "anythread t", ~CORES_AMD, "config:21"},
    {"inv", "i", ~0, "config:23"},
    {"cmask", "c", ~0, "config:24-31"},
    {"in_tx", "intx", ~CORES_AMD, "config:32"},
    {"in_tx_cp", "intxcp", ~CORES_AMD, "config:33"},
    {"offcore_rsp", "rsp ocr_msr_val", ~CORES_AMD, "config1:0-63"},
    {"ldlat", "", ~CORES_AMD, "config1:0-15"},
    {"frontend", "", ~CORES_AMD, "config1:0-23"},
};

bool qualifier_parse_number(const char *text, uint64_t *number)
{
    bool hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
    return g_ascii_string_to_unsigned(text + 2 * hexadecimal, hexadecimal ? 16 : 10, 0, UINT64_MAX, number,
                                      NULL);
}

bool qualifier_follows_comma(const char *word)
{
    return word[strcspn(word, "=:/{")] == '=' ||
           event_name_among(word, "inv edge anythread usr os cmask rsp");
}

/* Intel's metric files write c1, e1, i1 and u0x4. */
static bool is_letter_and_number(const char *word)
{
    uint64_t number;
    return *word && strchr("ceiu", *word) && qualifier_parse_number(word + 1, &number);
}

bool qualifier_follows_colon(const char *word)
{
    return *word && (!word[strspn(word, PERF_LETTERS)] || strchr(word, '=') || is_letter_and_number(word) ||
                     event_name_among(word, "e i t usr os SUP USER perf_metrics percore"));
}

static void choose_mode(struct event *event, char mode, bool counted)
{
    for (size_t i = 0; i < event->encodings.count; i++) {
        struct perf_event_attr *attr = &event->encodings.items[i].attr;
        if (!event->modes_given)
            attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = counted;
        attr->exclude_user = mode == 'u' ? !counted : attr->exclude_user;
        attr->exclude_kernel = mode == 'k' ? !counted : attr->exclude_kernel;
        attr->exclude_hv = mode == 'h' ? !counted : attr->exclude_hv;
    }
    event->modes_given = true;
}

static bool apply_letters(struct event *event, const char *letters, GError **error)
{
    unsigned precision = strchr(letters, 'P') ? 2 : 0;
    for (const char *letter = letters; *letter; letter++) {
        precision += *letter == 'p';
        if (strchr("ukh", *letter))
            choose_mode(event, *letter, true);
    }
    if (precision > 3)
        return fail(error, ERROR_USAGE, "the highest precision is ppp");
    bool guest = strchr(letters, 'G');
    bool host = strchr(letters, 'H');
    for (size_t i = 0; i < event->encodings.count; i++) {
        struct perf_event_attr *attr = &event->encodings.items[i].attr;
        attr->precise_ip = MAX(attr->precise_ip, precision);
        attr->exclude_host |= guest && !host;
        attr->exclude_guest |= host && !guest;
        attr->exclude_idle |= strchr(letters, 'I') != NULL;
        attr->pinned |= strchr(letters, 'D') != NULL;
    }
    return true;
}

bool qualifier_apply_modifier(struct event *event, const struct catalogue *catalogue, const char *word,
                              GError **error)
{
    if (!word[strspn(word, PERF_LETTERS)])
        return apply_letters(event, word, error);
    if (event_name_among(word, "perf_metrics percore")) /* they tell Intel's own tools how to read it */
        return true;
    if (!is_letter_and_number(word))
        return qualifier_apply_term(event, catalogue, word, error);
    g_autofree char *term =
        *word == 'u' ? g_strconcat("umask=", word + 1, NULL) : g_strdup_printf("%c=%s", *word, word + 1);
    return qualifier_apply_term(event, catalogue, term, error);
}

/* Spreads `value` over the bits that a format such as "config:0-7,32-35" lists. */
static bool deposit(struct perf_event_attr *attr, const char *format, uint64_t value)
{
    __u64 *word = g_str_has_prefix(format, "config:")    ? &attr->config
                  : g_str_has_prefix(format, "config1:") ? &attr->config1
                  : g_str_has_prefix(format, "config2:") ? &attr->config2
                                                         : NULL;
    NumberList bits = {0};
    bool sound = word && number_list_parse(&bits, strchr(format, ':') + 1);
    for (size_t i = 0; sound && i < bits.count && bits.items[i] < 64; i++, value >>= 1)
        *word = (*word & ~(UINT64_C(1) << bits.items[i])) | (value & 1) << bits.items[i];
    g_free(bits.items);
    return sound && !value;
}

static bool is_generic(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

static char *find_format(const struct event_encoding *encoding, enum core_design design, const char *key)
{
    if (event_name_among(key, "config config1 config2"))
        return g_strconcat(key, ":0-63", NULL);
    if (!encoding->pmu || is_generic(&encoding->attr))
        return NULL;
    const char *usual = NULL;
    for (const struct field *field = fields; !usual && field < fields + G_N_ELEMENTS(fields); field++)
        if (event_names_equal(key, field->name) || event_name_among(key, field->aliases)) {
            key = field->name;
            usual = field->designs & (design ? design : CORE_OTHER_INTEL) ? field->format : NULL;
        }
    /* Every core has the usual fields, and the catalogue may be that of another CPU than the kernel's. */
    if (usual && g_str_has_prefix(encoding->pmu, "cpu"))
        return g_strdup(usual);
    return sysfs_read_pmu(encoding->pmu, "format", key);
}

static bool fail_on_key(const struct event *event, const char *key, GError **error)
{
    static const char *const usual[] = {"usr", "os",   "period",    "freq", "name", "cmask",
                                        "inv", "edge", "anythread", "rsp",  NULL};
    const struct event_encoding *encoding = event->encodings.count ? event->encodings.items : NULL;
    bool programmable = encoding && encoding->pmu && !is_generic(&encoding->attr);
    g_auto(GStrv) declared = programmable ? sysfs_list_pmu(encoding->pmu, "format") : NULL;
    struct suggestions suggestions = {.typed = key};
    if (!programmable || g_strv_contains(usual, key))
        return fail(error, ERROR_USAGE, "this event takes no qualifier '%s'; %s", key,
                    programmable ? "its PMU has no such field"
                                 : "it takes a mode such as :u or :k, and only vendors' events take more");
    for (const char *const *name = usual; *name; name++)
        suggestions_offer(&suggestions, *name);
    for (char **name = declared; *name; name++)
        suggestions_offer(&suggestions, *name);
    g_autofree char *list = g_strjoinv(", ", *declared ? declared : (char **)usual);
    g_autofree char *otherwise = g_strconcat("; the qualifiers include ", list, NULL);
    g_autofree char *hint = suggestions_phrase(&suggestions, otherwise);
    return fail(error, ERROR_USAGE, "unknown qualifier '%s'%s", key, hint);
}

static bool apply_field(struct event *event, const struct catalogue *catalogue, const char *key,
                        uint64_t value, GError **error)
{
    for (size_t i = 0; i < event->encodings.count; i++) {
        struct event_encoding *encoding = &event->encodings.items[i];
        struct perf_event_attr *attr = &encoding->attr;
        if (event_name_among(key, "period freq")) {
            attr->sample_period = value;
            attr->freq = event_names_equal(key, "freq");
            continue;
        }
        g_autofree char *format = find_format(encoding, catalogue->design, key);
        struct perf_event_attr before = *attr;
        if (!format)
            return fail_on_key(event, key, error);
        if (!deposit(attr, format, value))
            return fail(error, ERROR_USAGE, "%s=%" G_GUINT64_FORMAT " does not fit its field, %s", key, value,
                        format);
        if (before.config != attr->config || before.config1 != attr->config1)
            event->stand_in = NULL; /* it now counts something else */
    }
    return event->encodings.count || event->obstacle || event_name_among(key, "period freq") ||
           fail_on_key(event, key, error);
}

static bool is_offcore(const struct event *event)
{
    uint64_t code = event->encodings.count ? event->encodings.items[0].attr.config & 0xff : 0xb7;
    return code == 0xb7 || code == 0xbb || code == 0x2a || code == 0x2b;
}

bool qualifier_apply_term(struct event *event, const struct catalogue *catalogue, const char *term,
                          GError **error)
{
    g_autofree char *key = g_strstrip(g_strndup(term, strcspn(term, "=")));
    const char *text = strchr(term, '=') ? strchr(term, '=') + 1 : NULL;
    uint64_t value = 1;
    if (text && *text && event_names_equal(key, "name")) {
        g_free(event->name);
        event->name = g_strdup(text);
        return true;
    }
    if (!text && event_name_among(key, "cmask c rsp event umask ldlat period freq name"))
        return fail(error, ERROR_USAGE, "the qualifier %s needs a value, as in %s=1", key, key);
    bool responses = event_names_equal(key, "rsp");
    if (responses && !is_offcore(event))
        return fail(error, ERROR_USAGE, "the qualifier rsp belongs only to the off-core response events");
    if (text && !qualifier_parse_number(text, &value)) {
        if (!responses)
            return fail(error, ERROR_USAGE, "the qualifier %s takes a number, not '%s'", key, text);
        if (!offcore_mask_parse(catalogue->design, text, &value, error))
            return false;
    }
    if (!event_name_among(key, "u usr USER k os SUP"))
        return apply_field(event, catalogue, key, value, error);
    choose_mode(event, g_ascii_tolower(*key) == 'u' ? 'u' : 'k', value);
    return true;
}

bool qualifier_apply_terms(struct event *event, const struct catalogue *catalogue, const char *terms,
                           GError **error)
{
    g_auto(GStrv) list = g_strsplit(terms, ",", -1);
    for (char **term = list; *term; term++)
        if (!qualifier_apply_term(event, catalogue, g_strstrip(*term), error))
            return false;
    return true;
}
