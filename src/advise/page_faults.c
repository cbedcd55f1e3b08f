/* Page faults that come fast enough to matter: each takes the kernel around a microsecond. */
#include "advise/rules.h"
#include "present/figure.h"

enum {
    FEWEST_FAULTS = 10000, /* for each process, since starting one takes hundreds */
    LONGEST_GAP_NS = 6000,
    LEAST_SITE_PERCENT = 25,
};

static const struct profile_event *find_total(const struct profile *profile, const char *name,
                                              const char *alias)
{
    for (const struct profile_event *event = profile->events.items;
         event < profile->events.items + profile->events.count; event++)
        if (event->total && (g_str_has_prefix(event->name, name) || g_str_has_prefix(event->name, alias)))
            return event;
    return NULL;
}

static bool report_sites(struct study *study, const struct profile_event *faults, struct finding finding)
{
    const struct profile *profile = study->profile;
    const char *overall = finding.evidence;
    bool any = false;
    for (size_t i = 0; faults->attributed && i < profile->sites.count; i++) {
        const struct profile_site *site = &profile->sites.items[i];
        uint64_t own = profile_costs(profile, site->costs)[faults - profile->events.items];
        if (own < faults->total / 100 * LEAST_SITE_PERCENT)
            continue;
        finding.share = MIN((double)own / (double)faults->total, 1);
        finding.share_of = faults->name;
        finding.evidence =
            study_text(study, "%s This instruction causes %s.", overall, figure_count(own).text);
        study_report(study, site, finding);
        any = true;
    }
    return any;
}

void find_page_faults(struct study *study)
{
    const struct profile *profile = study->profile;
    const struct profile_event *faults = find_total(profile, "page-faults", "minor-faults");
    const struct profile_event *time = find_total(profile, "task-clock", "cpu-clock");
    if (!faults || faults->total / MAX(profile->processes.count, 1) < FEWEST_FAULTS ||
        (time ? time->total / faults->total > LONGEST_GAP_NS : !faults->attributed))
        return;
    g_autofree char *source = describe_source(faults);
    const char *pace = time ? study_text(study, ", one for every %s of CPU time",
                                         figure_of_event(time, time->total / faults->total).text)
                            : "";
    struct finding finding = {
        "page-faults", "Page faults",
        .evidence =
            study_text(study, "%s page faults%s (%s).", figure_count(faults->total).text, pace, source),
        .suggestion = "Keep large buffers instead of freeing and allocating them again. For memory that is "
                      "touched only once, ask for huge pages (MADV_HUGEPAGE) or MAP_POPULATE."};
    if (!report_sites(study, faults, finding))
        study_report(study, NULL, finding);
    if (!faults->attributed)
        study_ask(study, "record -e page-faults",
                  "Where do the page faults happen? That takes samples of them.");
}
