/* Finds what a misspelt name was meant to be. */
#pragma once

#include <glib.h>

#define SUGGESTION_LIMIT 5

/* Start as {.typed = name}. Of equally close candidates, the ones offered first are kept. */
struct suggestions {
    const char *typed;
    const char *names[SUGGESTION_LIMIT];
    size_t distances[SUGGESTION_LIMIT];
    size_t count;
};

/* Keeps `name` if it contains the typed text or is a few edits away. It must outlive `suggestions`. */
void suggestions_offer(struct suggestions *suggestions, const char *name);

/* Returns "; did you mean 'a' or 'b'?", or `otherwise` when nothing was close. The caller frees it. */
char *suggestions_phrase(const struct suggestions *suggestions, const char *otherwise);
