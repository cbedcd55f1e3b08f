#include "present/heading.h"

#include "present/figure.h"
#include "present/sharing.h"

#include <string.h>

void put_notices(struct page *page, const struct profile *profile)
{
    if (profile_fact(profile, "model")) {
        page_put(page, STYLE_FAINT, "Model ");
        page_put_wrapped(page, STYLE_FAINT, profile_fact(profile, "model"));
    }
    for (size_t i = 0; i < profile->notices.count; i++) {
        page_put(page, STYLE_WARNING, "Note: ");
        page_put_wrapped(page, STYLE_PLAIN, profile->notices.items[i]);
    }
}

void put_run_heading(struct page *page, const struct profile *profile)
{
    const char *command = profile_fact(profile, "command");
    const char *signal = profile->exit_status > 128 ? sigabbrev_np(profile->exit_status - 128) : NULL;
    g_autoptr(GString) ending = g_string_new(NULL);
    if (profile->exit_status)
        g_string_printf(ending, "  exit status %d", profile->exit_status);
    if (signal)
        g_string_append_printf(ending, " (SIG%s)", signal);
    if (!command)
        command = "(unknown command)";
    size_t width = text_width(command);
    if (page->width > ending->len)
        width = MIN(width, page->width - ending->len);
    page_put_left(page, STYLE_STRONG, command, width);
    page_put(page, STYLE_WARNING, ending->str);
    page_end_line(page);
    put_notices(page, profile);
}

void put_selected_totals(struct page *page, const struct profile *profile, const struct selection *selection)
{
    for (size_t i = 0; i < selection->count; i++) {
        const struct profile_event *event = &profile->events.items[selection->events[i]];
        g_autofree char *source = describe_source(event);
        page_printf(page, STYLE_PLAIN, "%s %s ", figure_of_event(event, event->total).text, event->name);
        page_printf(page, STYLE_FAINT, "(%s)", source);
        page_end_line(page);
    }
    sharing_put_hint(page, profile);
}
