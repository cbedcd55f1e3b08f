/* The output of `stat`: a list of events, each with its total and its source. */
#pragma once

#include "present/page.h"
#include "profile/profile.h"

void totals_put_text(struct page *page, const struct profile *profile, const struct profile_event *events,
                     size_t count);
void totals_put_json(GString *out, const struct profile *profile, const struct profile_event *events,
                     size_t count);
