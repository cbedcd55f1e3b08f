/* Time in the allocator, blamed on the code that asks for the memory. */
#include "advise/calls.h"
#include "advise/rules.h"
#include "analyse/selection.h"
#include "analyse/stable_name.h"
#include "present/figure.h"

static const double LEAST_ALLOCATOR_SHARE = 0.2;
static const double LEAST_CALLER_SHARE = 0.1;

/* A name that ends in "alloc", such as xmalloc, is taken for a wrapper. */
#define ALLOCATES                                                                                            \
    "^(\\w*[aA]lloc(_zeroed)?|(__libc_|posix_)?memalign|(__)?strn?dup|runtime\\.(newobject|makeslice))$|"    \
    "^operator new"
#define SERVES                                                                                               \
    "^(_*(GI_)?_*(libc_)?c?free|_int_\\w+|malloc_consolidate|unlink_chunk|tcache_\\w+|alloc_perturb|"        \
    "(je|tc|mi|_mi)_\\w+|__r(ust|dl)_dealloc)$|^operator delete|^runtime\\.mallocgc|^tcmalloc::"

struct allocator {
    struct study *study;
    GRegex *allocates, *serves;
    bool *member; /* by function */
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
    return has_name(allocator->allocates, name) || has_name(allocator->serves, name);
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

/* Returns the sum of all weights, which are calls. */
static double blame_by_calls(const struct allocator *allocator, struct blame *blames)
{
    struct study *study = allocator->study;
    uint64_t all = study->profile->events.items[exact_event(study->profile, "calls")].total;
    g_autoptr(GArray) calls = study_busy_calls(study, all / 2000);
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
        add_blame(blames, call->site, (double)call->count);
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
        if (shares[i] > 0 && !belongs(allocator, site->function)) {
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
        const char *part = counted ? study_text(study, "makes %s of the %s calls to it (exact)",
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

void find_allocator_churn(struct study *study)
{
    g_autoptr(GRegex) allocates = g_regex_new(ALLOCATES, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) serves = g_regex_new(SERVES, G_REGEX_RAW, 0, NULL);
    g_autofree bool *member = g_new0(bool, study->profile->functions.count + 1);
    struct allocator allocator = {study, allocates, serves, .member = member};
    for (size_t i = 0; i < study->functions->rows.count; i++) {
        const struct breakdown_row *row = &study->functions->rows.items[i];
        double share = study_share(study, breakdown_costs(study->functions, row->costs));
        member[row->function] = share >= 0.001 && belongs(&allocator, row->function);
        allocator.share += member[row->function] ? share : 0;
    }
    if (allocator.share >= LEAST_ALLOCATOR_SHARE && !report_callers(&allocator) &&
        !profile_has_call_graph(study->profile))
        study_ask(study, "record --exact -g",
                  study_text(study,
                             "Who calls the allocator, which takes %.0f%% of %s? That takes a call graph.",
                             100 * allocator.share, study->basis));
}
