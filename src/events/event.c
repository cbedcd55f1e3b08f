#include "events/event.h"

void event_clear(struct event *event)
{
    g_free(event->name);
    g_free(event->obstacle);
    g_free(event->encodings.items);
    *event = (struct event){0};
}

void event_list_clear(EventList *list)
{
    for (size_t i = 0; i < list->count; i++)
        event_clear(&list->items[i]);
    g_free(list->items);
    *list = (EventList){0};
}

void event_add_encoding(struct event *event, uint32_t type, uint64_t config)
{
    struct perf_event_attr attr = {.type = type, .size = sizeof attr, .config = config};
    ARRAY_PUSH(event->encodings, (struct event_encoding){.attr = attr});
}

bool event_needs_slots(const struct event *event)
{
    const struct event_encoding *encoding = event->encodings.items;
    return event->encodings.count && encoding->pmu && g_str_has_prefix(encoding->pmu, "cpu") &&
           (encoding->attr.config & ~UINT64_C(0x700)) == 0x8000;
}

void event_obstruct(struct event *event, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!event->obstacle)
        event->obstacle = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}
