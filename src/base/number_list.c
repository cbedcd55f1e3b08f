#include "base/number_list.h"

enum {
    HIGHEST_IN_RANGE = 16383
};

bool number_list_has(const NumberList *list, int number)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == number)
            return true;
    return false;
}

void number_list_add(NumberList *list, int number)
{
    if (!number_list_has(list, number))
        ARRAY_PUSH(*list, number);
}

bool number_list_parse(NumberList *list, const char *text)
{
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    for (char **range = ranges; *range; range++) {
        g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
        guint64 first;
        guint64 last;
        if (!ends[0] || !g_ascii_string_to_unsigned(ends[0], 10, 0, HIGHEST_IN_RANGE, &first, NULL) ||
            !g_ascii_string_to_unsigned(ends[1] ? ends[1] : ends[0], 10, first, HIGHEST_IN_RANGE, &last,
                                        NULL))
            return false;
        for (int number = (int)first; number <= (int)last; number++)
            number_list_add(list, number);
    }
    return *ranges;
}
