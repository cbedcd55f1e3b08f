#include "present/totals.h"

#include "present/figure.h"
#include "present/heading.h"
#include "present/json.h"

/* Events that are best read as a share of another. */
static const struct {
    const char *part, *whole;
} shares[] = {
    {"loads", "instructions"},          {"stores", "instructions"},
    {"branches", "instructions"},       {"conditional-branches", "branches"},
    {"taken-branches", "branches"},     {"calls", "branches"},
    {"L1-dcache-load-misses", "loads"}, {"L1-dcache-store-misses", "stores"},
    {"LLC-load-misses", "loads"},       {"LLC-store-misses", "stores"},
    {"dTLB-load-misses", "loads"},      {"branch-misses", "branches"},
};

static void put_share(struct page *page, const struct profile *profile, const struct profile_event *event)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shares); i++) {
        uint32_t whole = profile_find_event(profile, shares[i].whole);
        if (!g_str_equal(event->name, shares[i].part) || whole == PROFILE_NONE ||
            !profile->events.items[whole].total)
            continue;
        page_skip(page, 2);
        page_put_right(page, STYLE_FAINT,
                       figure_percent(event->total, profile->events.items[whole].total).text, 7);
        page_printf(page, STYLE_FAINT, " of %s", shares[i].whole);
    }
}

static struct figure total_figure(const struct profile_event *event)
{
    return event->source == SOURCE_MISSING ? (struct figure){"-"} : figure_of_event(event, event->total);
}

void totals_put_text(struct page *page, const struct profile *profile, const struct profile_event *events,
                     size_t count)
{
    size_t value_width = 0;
    size_t name_width = 0;
    for (size_t i = 0; i < count; i++) {
        value_width = MAX(value_width, text_width(total_figure(&events[i]).text));
        name_width = MAX(name_width, text_width(events[i].name));
    }
    page_end_line(page);
    put_run_heading(page, profile);
    page_end_line(page);
    for (const struct profile_event *event = events; event < events + count; event++) {
        g_autofree char *source = describe_source(event);
        page_put_right(page, STYLE_STRONG, total_figure(event).text, value_width + 2);
        page_skip(page, 2);
        page_put_left(page, STYLE_PLAIN, event->name, name_width + 2);
        if (event->note) {
            page_put_wrapped(page, event->source == SOURCE_MISSING ? STYLE_WARNING : STYLE_PLAIN, source);
            continue;
        }
        page_put(page, STYLE_PLAIN, source);
        put_share(page, profile, event);
        page_end_line(page);
    }
    page_end_line(page);
}

void totals_put_json(GString *out, const struct profile *profile, const struct profile_event *events,
                     size_t count)
{
    json_t *head = json_object();
    json_set_run(head, profile);
    json_begin_document(out, head, "events");
    for (const struct profile_event *event = events; event < events + count; event++) {
        bool missing = event->source == SOURCE_MISSING;
        json_t *item = json_object();
        json_object_set_new(item, "name", json_text(event->name));
        json_object_set_new(item, "value", missing ? json_null() : json_count(event->total));
        json_object_set_new(item, "source", json_text(missing ? NULL : event_source_name(event->source)));
        if (event->note)
            json_object_set_new(item, missing ? "reason" : "note", json_text(event->note));
        json_add_item(out, item);
    }
    json_end_document(out);
}
