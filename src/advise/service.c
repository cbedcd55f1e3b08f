#include "advise/service.h"

#include "advise/calls.h"
#include "analyse/library_code.h"
#include "analyse/selection.h"
#include "analyse/stable_name.h"
#include "present/figure.h"

#include <math.h>

enum {
    DEEPEST_LIBRARY_CALL = 4
};
static const double LEAST_CALLER_SHARE = 0.1;
static const double NEARLY_ALL_CALLS = 0.99;

struct inquiry {
    struct study *study;
    const struct service *service;
    GRegex *entries, *helpers;
    uint64_t fewest_calls;
    GArray *calls; /* the busy ones; empty without exact counts */
    bool *member;  /* by function */
    double share;
};

struct blame {
    const struct profile_site *site; /* the function's busiest call */
    double site_weight, weight;
};

static bool has_name(const GRegex *pattern, const char *name)
{
    g_autofree char *stable = stable_function_name(name);
    return g_regex_match(pattern, g_strdelimit(stable, "@", '\0'), 0, NULL);
}

static bool belongs(const struct inquiry *inquiry, uint32_t function)
{
    const char *name = inquiry->study->profile->functions.items[function].name;
    return inquiry->member[function] || has_name(inquiry->entries, name) ||
           (inquiry->helpers && has_name(inquiry->helpers, name));
}

static void add_blame(struct blame *blames, const struct profile_site *site, double weight)
{
    struct blame *blame = &blames[site->function];
    blame->weight += weight;
    if (weight > blame->site_weight) {
        blame->site = site;
        blame->site_weight = weight;
    }
}

/* A container's code passes its blame on to its callers, in proportion to their calls. */
static void blame_call(const struct inquiry *inquiry, struct blame *blames, const struct call *call,
                       double weight, unsigned depth)
{
    const struct profile *profile = inquiry->study->profile;
    const struct profile_function *function = &profile->functions.items[call->site->function];
    const struct call *calls = (const struct call *)inquiry->calls->data;
    bool passes = depth < DEEPEST_LIBRARY_CALL && weight >= (double)inquiry->fewest_calls &&
                  is_library_function(profile, call->site->function);
    double entries = 0;
    for (size_t i = 0; passes && i < inquiry->calls->len; i++)
        entries += call_reaches(&calls[i], function) ? (double)calls[i].count : 0;
    if (entries <= 0) {
        add_blame(blames, call->site, weight);
        return;
    }
    for (size_t i = 0; i < inquiry->calls->len; i++)
        if (call_reaches(&calls[i], function))
            blame_call(inquiry, blames, &calls[i], weight * (double)calls[i].count / entries, depth + 1);
}

/* Returns the sum of all weights, which are calls. */
static double blame_by_calls(const struct inquiry *inquiry, struct blame *blames)
{
    const GArray *calls = inquiry->calls;
    double outside = 0;
    double inside = 0;
    for (size_t i = 0; i < calls->len; i++) {
        const struct call *call = &g_array_index(calls, struct call, i);
        if (!has_name(inquiry->entries, call->callee))
            continue;
        if (belongs(inquiry, call->site->function)) {
            inside = MAX(inside, (double)call->count);
            continue;
        }
        blame_call(inquiry, blames, call, (double)call->count, 0);
        outside += (double)call->count;
    }
    return MAX(outside, inside); /* a wrapper that is reached through a pointer has callers unknown to us */
}

/* The weights are shares. */
static void blame_by_stacks(const struct inquiry *inquiry, struct blame *blames)
{
    const struct profile *profile = inquiry->study->profile;
    g_autofree double *shares = g_new0(double, profile->frames.count + 1);
    for (size_t i = profile->frames.count; i--;) {
        const struct profile_frame *frame = &profile->frames.items[i];
        const struct profile_site *site = &profile->sites.items[frame->site];
        if (inquiry->member[site->function])
            shares[i] += study_share(inquiry->study, profile_costs(profile, frame->costs));
        if (shares[i] > 0 && !belongs(inquiry, site->function) &&
            !is_library_function(profile, site->function)) {
            add_blame(blames, site, shares[i]);
            continue;
        }
        if (frame->parent != PROFILE_NONE)
            shares[frame->parent] += shares[i];
    }
}

static double count_entries(const struct inquiry *inquiry)
{
    const struct profile *profile = inquiry->study->profile;
    double entries = 0;
    for (uint32_t i = 0; i < profile->functions.count; i++)
        if (inquiry->member[i] && !g_str_has_suffix(profile->functions.items[i].name, "@plt"))
            entries += (double)function_entries(profile, i);
    return entries;
}

/* `part` continues "this function". */
static void report(const struct inquiry *inquiry, const struct profile_site *site, double share,
                   const char *part)
{
    struct study *study = inquiry->study;
    const struct service *service = inquiry->service;
    study_report(
        study, site,
        (struct finding){service->kind, service->title, .share = share,
                         .evidence = study_text(study, "%.1f%% of %s goes to %s, and this function %s.",
                                                100 * inquiry->share, study->basis, service->name, part),
                         .suggestion = service->suggestion});
}

static void report_by_calls(const struct inquiry *inquiry, const struct blame *blames, double whole)
{
    struct study *study = inquiry->study;
    double least = LEAST_CALLER_SHARE / inquiry->share;
    if (inquiry->service->calls_vary) {
        whole = MAX(whole, count_entries(inquiry));
        least = NEARLY_ALL_CALLS;
    }
    for (const struct blame *blame = blames; blame < blames + study->profile->functions.count; blame++)
        if (blame->site && blame->weight >= whole * least)
            report(inquiry, blame->site, inquiry->share * blame->weight / whole,
                   study_text(study, "is behind %s of the %s calls to it (exact)",
                              figure_count((uint64_t)llround(blame->weight)).text,
                              figure_count((uint64_t)whole).text));
}

/* An exact stack has no call sites, so those come from `by_calls`. */
static void report_by_stacks(const struct inquiry *inquiry, const struct blame *by_calls)
{
    struct study *study = inquiry->study;
    g_autofree struct blame *blames = g_new0(struct blame, study->profile->functions.count + 1);
    blame_by_stacks(inquiry, blames);
    for (size_t i = 0; i < study->profile->functions.count; i++)
        if (blames[i].weight >= LEAST_CALLER_SHARE)
            report(inquiry, by_calls[i].site ? by_calls[i].site : blames[i].site, blames[i].weight,
                   study_text(study, "is behind %.0f%% of that in the call graph (%s)",
                              100 * blames[i].weight / inquiry->share,
                              study->executions == PROFILE_NONE ? "sampled" : "exact"));
}

static bool report_callers(const struct inquiry *inquiry)
{
    struct study *study = inquiry->study;
    size_t earlier = study->advice->findings.count;
    g_autofree struct blame *blames = g_new0(struct blame, study->profile->functions.count + 1);
    double calls = blame_by_calls(inquiry, blames);
    report_by_stacks(inquiry, blames);
    if (study->advice->findings.count == earlier) /* there is no call graph, or it was cut short */
        report_by_calls(inquiry, blames, calls);
    return study->advice->findings.count > earlier;
}

static void adopt(struct inquiry *inquiry, uint32_t caller, uint32_t callee)
{
    const struct profile_function *functions = inquiry->study->profile->functions.items;
    inquiry->member[callee] |= inquiry->member[caller] && function_is_unnamed(&functions[callee]) &&
                               functions[callee].object == functions[caller].object;
}

/* Without the C library's debug symbols, malloc's helpers are known only by their callers. */
static void adopt_unnamed_helpers(struct inquiry *inquiry)
{
    const struct profile *profile = inquiry->study->profile;
    const struct profile_frame *frames = profile->frames.items;
    for (size_t i = 0; i < profile->frames.count; i++)
        if (frames[i].parent != PROFILE_NONE)
            adopt(inquiry, profile->sites.items[frames[frames[i].parent].site].function,
                  profile->sites.items[frames[i].site].function);
    for (size_t i = 0; i < inquiry->calls->len; i++) {
        const struct call *call = &g_array_index(inquiry->calls, struct call, i);
        for (uint32_t callee = 0; inquiry->member[call->site->function] && callee < profile->functions.count;
             callee++)
            if (call_reaches(call, &profile->functions.items[callee]))
                adopt(inquiry, call->site->function, callee);
    }
}

static bool find_members(struct inquiry *inquiry)
{
    const struct breakdown *functions = inquiry->study->functions;
    bool any = false;
    for (size_t i = 0; i < functions->rows.count; i++) {
        const struct breakdown_row *row = &functions->rows.items[i];
        inquiry->member[row->function] =
            study_share(inquiry->study, breakdown_costs(functions, row->costs)) >= 0.001 &&
            belongs(inquiry, row->function);
        any |= inquiry->member[row->function];
    }
    return any;
}

static double measure_share(const struct inquiry *inquiry)
{
    const struct breakdown *functions = inquiry->study->functions;
    double share = 0;
    for (size_t i = 0; i < functions->rows.count; i++)
        if (inquiry->member[functions->rows.items[i].function])
            share += study_share(inquiry->study, breakdown_costs(functions, functions->rows.items[i].costs));
    return share;
}

void blame_service_callers(struct study *study, const struct service *service)
{
    g_autoptr(GRegex) entries = g_regex_new(service->entries, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) helpers = service->helpers ? g_regex_new(service->helpers, G_REGEX_RAW, 0, NULL) : NULL;
    g_autofree bool *member = g_new0(bool, study->profile->functions.count + 1);
    struct inquiry inquiry = {study, service, entries, helpers, .member = member};
    if (!find_members(&inquiry))
        return;
    uint32_t event = exact_event(study->profile, "calls");
    inquiry.fewest_calls = event == PROFILE_NONE ? 0 : study->profile->events.items[event].total / 2000;
    g_autoptr(GArray) calls = study_busy_calls(study, inquiry.fewest_calls);
    inquiry.calls = calls;
    adopt_unnamed_helpers(&inquiry);
    inquiry.share = measure_share(&inquiry);
    if (inquiry.share >= MAX(service->least_share, study->least_share) && !report_callers(&inquiry) &&
        !profile_has_call_graph(study->profile))
        study_ask(study, "record -g",
                  study_text(study, "Who calls %s, which takes %.0f%% of %s? That takes a call graph.",
                             service->name, 100 * inquiry.share, study->basis));
}
