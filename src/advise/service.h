/* Time in a library's routines, blamed on the code that calls them. */
#pragma once

#include "advise/study.h"

struct service {
    const char *name;    /* as it reads in the middle of a sentence */
    const char *entries; /* a pattern for the functions that its users call */
    const char *helpers; /* and for those that only add to its cost; may be NULL */
    double least_share;
    bool calls_vary; /* so much in cost that their number does not divide the blame */
    const char *kind, *title, *suggestion;
};

void blame_service_callers(struct study *study, const struct service *service);
