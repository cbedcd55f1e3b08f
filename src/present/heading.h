/* The lines that say which run a page is about. */
#pragma once

#include "present/page.h"
#include "profile/profile.h"

/* The command, how it ended unless that was well, and the profile's notices. */
void put_run_heading(struct page *page, const struct profile *profile);
void put_notices(struct page *page, const struct profile *profile);
