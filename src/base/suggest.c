#include "base/suggest.h"

#include <stdint.h>
#include <string.h>

enum {
    LONGEST_COMPARED = 96,
    MOST_EDITS = 3,
};

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            size_t gap = MIN(above[j], row[j - 1]) + 1;
            row[j] = MIN(gap, above[j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

static size_t distance(const char *typed, const char *name)
{
    size_t typed_length = strlen(typed);
    size_t length = strcspn(name, "(@"); /* nobody types parameters or symbol versions */
    size_t allowed = MIN(MOST_EDITS, (typed_length + 2) / 3);
    if (MAX(length, typed_length) <= MIN(LONGEST_COMPARED, MIN(length, typed_length) + allowed)) {
        size_t edits = edit_distance(typed, typed_length, name, length);
        if (edits <= allowed)
            return edits;
    }
    return typed_length > 1 && strcasestr(name, typed) ? MOST_EDITS : SIZE_MAX;
}

void suggestions_offer(struct suggestions *suggestions, const char *name)
{
    size_t away = distance(suggestions->typed, name);
    if (away == SIZE_MAX)
        return;
    size_t at = 0;
    for (; at < suggestions->count && suggestions->distances[at] <= away; at++)
        if (strcmp(suggestions->names[at], name) == 0)
            return;
    if (at == SUGGESTION_LIMIT)
        return;
    suggestions->count = MIN(suggestions->count + 1, SUGGESTION_LIMIT);
    for (size_t i = suggestions->count - 1; i > at; i--) {
        suggestions->names[i] = suggestions->names[i - 1];
        suggestions->distances[i] = suggestions->distances[i - 1];
    }
    suggestions->names[at] = name;
    suggestions->distances[at] = away;
}

char *suggestions_phrase(const struct suggestions *suggestions, const char *otherwise)
{
    if (!suggestions->count)
        return g_strdup(otherwise);
    GString *phrase = g_string_new("; did you mean ");
    for (size_t i = 0; i < suggestions->count; i++) {
        if (i)
            g_string_append(phrase, i + 1 == suggestions->count ? " or " : ", ");
        g_string_append_printf(phrase, "'%s'", suggestions->names[i]);
    }
    return g_string_free(g_string_append_c(phrase, '?'), FALSE);
}
