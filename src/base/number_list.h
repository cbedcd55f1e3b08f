/* Short lists of CPUs, processes or bits. */
#pragma once

#include "base/array.h"

#include <stdbool.h>

typedef ARRAY(int) NumberList;

static inline void number_list_clear(NumberList *list)
{
    g_free(list->items);
    *list = (NumberList){0};
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NumberList, number_list_clear)

bool number_list_has(const NumberList *list, int number);

/* Appends the number unless the list has it. */
void number_list_add(NumberList *list, int number);

/* Adds the numbers of a list such as "0-3,8". False when it is empty, malformed, or beyond any CPU's. */
bool number_list_parse(NumberList *list, const char *text);
