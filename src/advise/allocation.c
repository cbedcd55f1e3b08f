/* Time in the allocator, blamed on the code that asks for the memory. */
#include "advise/calls.h"
#include "advise/library_code.h"
#include "advise/rules.h"
#include "analyse/selection.h"
#include "analyse/stable_name.h"
#include "present/figure.h"

enum {
    DEEPEST_LIBRARY_CALL = 4
};
static const double LEAST_ALLOCATOR_SHARE = 0.2;
static const double LEAST_CALLER_SHARE = 0.1;

/* A name that ends in "alloc", such as xmalloc, is taken for a wrapper. */
#define ALLOCATES                                                                                            \
    "^((__rustc::)?\\w*[aA]lloc(_zeroed)?|(__libc_|posix_)?memalign|(__)?strn?dup|runtime\\.(newobject|"     \
    "makeslice))$|"                                                                                          \
    "^operator new"
#define SERVES                                                                                               \
    "^(_*(GI_)?_*(libc_)?c?free|_int_\\w+|malloc_consolidate|unlink_chunk|tcache_\\w+|alloc_perturb|"        \
    "(je|tc|mi|_mi)_\\w+|(__rustc::)?__r(ust|dl)_dealloc)$|^operator delete|^runtime\\.mallocgc|^tcmalloc::"

struct allocator {
    struct study *study;
    GRegex *allocates, *serves;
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

static bool belongs(const struct allocator *allocator, uint32_t function)
{
    const char *name = allocator->study->profile->functions.items[function].name;
    return allocator->member[function] || has_name(allocator->allocates, name) ||
           has_name(allocator->serves, name);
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
static void blame_call(const struct allocator *allocator, struct blame *blames, const struct call *call,
                       double weight, unsigned depth)
{
    const struct profile *profile = allocator->study->profile;
    const struct profile_function *function = &profile->functions.items[call->site->function];
    const struct call *calls = (const struct call *)allocator->calls->data;
    bool passes = depth < DEEPEST_LIBRARY_CALL && weight >= (double)allocator->fewest_calls &&
                  is_library_function(profile, call->site->function);
    double entries = 0;
    for (size_t i = 0; passes && i < allocator->calls->len; i++)
        entries += call_reaches(&calls[i], function) ? (double)calls[i].count : 0;
    if (entries <= 0) {
        add_blame(blames, call->site, weight);
        return;
    }
    for (size_t i = 0; i < allocator->calls->len; i++)
        if (call_reaches(&calls[i], function))
            blame_call(allocator, blames, &calls[i], weight * (double)calls[i].count / entries, depth + 1);
}

/* Returns the sum of all weights, which are calls. */
static double blame_by_calls(const struct allocator *allocator, struct blame *blames)
{
    const GArray *calls = allocator->calls;
    double outside = 0;
    double inside = 0;
    for (size_t i = 0; i < calls->len; i++) {
        const struct call *call = &g_array_index(calls, struct call, i);
        if (!has_name(allocator->allocates, call->callee))
            continue;
        if (belongs(allocator, call->site->function)) {
            inside = MAX(inside, (double)call->count);
            continue;
        }
        blame_call(allocator, blames, call, (double)call->count, 0);
        outside += (double)call->count;
    }
    return MAX(outside, inside); /* a wrapper that is reached through a pointer has callers unknown to us */
}

/* Returns the sum of all weights, which are shares. */
static double blame_by_stacks(const struct allocator *allocator, struct blame *blames)
{
    const struct profile *profile = allocator->study->profile;
    g_autofree double *shares = g_new0(double, profile->frames.count + 1);
    for (size_t i = profile->frames.count; i--;) {
        const struct profile_frame *frame = &profile->frames.items[i];
        const struct profile_site *site = &profile->sites.items[frame->site];
        if (allocator->member[site->function])
            shares[i] += study_share(allocator->study, profile_costs(profile, frame->costs));
        if (shares[i] > 0 && !belongs(allocator, site->function) &&
            !is_library_function(profile, site->function)) {
            add_blame(blames, site, shares[i]);
            continue;
        }
        if (frame->parent != PROFILE_NONE)
            shares[frame->parent] += shares[i];
    }
    return allocator->share;
}

static bool report_callers(const struct allocator *allocator)
{
    struct study *study = allocator->study;
    const struct profile *profile = study->profile;
    bool counted = exact_event(profile, "calls") != PROFILE_NONE;
    g_autofree struct blame *blames = g_new0(struct blame, profile->functions.count + 1);
    double whole = counted ? blame_by_calls(allocator, blames) : blame_by_stacks(allocator, blames);
    bool any = false;
    for (const struct blame *blame = blames; blame < blames + profile->functions.count; blame++) {
        if (!blame->site || allocator->share * blame->weight < whole * LEAST_CALLER_SHARE)
            continue;
        const char *part = counted ? study_text(study, "is behind %s of the %s calls to it (exact)",
                                                figure_count((uint64_t)blame->weight).text,
                                                figure_count((uint64_t)whole).text)
                                   : study_text(study, "is the caller in %.0f%% of its samples (call stacks)",
                                                100 * blame->weight / whole);
        study_report(
            study, blame->site,
            (struct finding){
                "allocation", "Allocator churn", .share = allocator->share * blame->weight / whole,
                .evidence = study_text(study, "The allocator takes %.1f%% of %s, and this function %s.",
                                       100 * allocator->share, study->basis, part),
                .suggestion = "Reuse one buffer, reserve a container's room in advance, "
                              "keep small objects on the stack, or take them from an arena."});
        any = true;
    }
    return any;
}

static void adopt(struct allocator *allocator, uint32_t caller, uint32_t callee)
{
    const struct profile_function *functions = allocator->study->profile->functions.items;
    allocator->member[callee] |= allocator->member[caller] && function_is_unnamed(&functions[callee]) &&
                                 functions[callee].object == functions[caller].object;
}

/* Without the C library's debug symbols, malloc's helpers are known only by their callers. */
static void adopt_unnamed_helpers(struct allocator *allocator)
{
    const struct profile *profile = allocator->study->profile;
    const struct profile_frame *frames = profile->frames.items;
    for (size_t i = 0; i < profile->frames.count; i++)
        if (frames[i].parent != PROFILE_NONE)
            adopt(allocator, profile->sites.items[frames[frames[i].parent].site].function,
                  profile->sites.items[frames[i].site].function);
    for (size_t i = 0; i < allocator->calls->len; i++) {
        const struct call *call = &g_array_index(allocator->calls, struct call, i);
        for (uint32_t callee = 0;
             allocator->member[call->site->function] && callee < profile->functions.count; callee++)
            if (call_reaches(call, &profile->functions.items[callee]))
                adopt(allocator, call->site->function, callee);
    }
}

static void measure_allocator(struct allocator *allocator)
{
    const struct breakdown *functions = allocator->study->functions;
    const struct breakdown_row *rows = functions->rows.items;
    g_autofree double *shares = g_new0(double, functions->rows.count + 1);
    for (size_t i = 0; i < functions->rows.count; i++) {
        shares[i] = study_share(allocator->study, breakdown_costs(functions, rows[i].costs));
        allocator->member[rows[i].function] = shares[i] >= 0.001 && belongs(allocator, rows[i].function);
    }
    adopt_unnamed_helpers(allocator);
    for (size_t i = 0; i < functions->rows.count; i++)
        allocator->share += allocator->member[rows[i].function] ? shares[i] : 0;
}

void find_allocator_churn(struct study *study)
{
    g_autoptr(GRegex) allocates = g_regex_new(ALLOCATES, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) serves = g_regex_new(SERVES, G_REGEX_RAW, 0, NULL);
    g_autofree bool *member = g_new0(bool, study->profile->functions.count + 1);
    uint32_t event = exact_event(study->profile, "calls");
    uint64_t fewest = event == PROFILE_NONE ? 0 : study->profile->events.items[event].total / 2000;
    g_autoptr(GArray) calls = study_busy_calls(study, fewest);
    struct allocator allocator = {study, allocates, serves, fewest, calls, .member = member};
    measure_allocator(&allocator);
    if (allocator.share >= MAX(LEAST_ALLOCATOR_SHARE, study->least_share) && !report_callers(&allocator) &&
        !profile_has_call_graph(study->profile))
        study_ask(study, "record -g",
                  study_text(study,
                             "Who calls the allocator, which takes %.0f%% of %s? That takes a call graph.",
                             100 * allocator.share, study->basis));
}
