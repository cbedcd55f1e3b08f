/* libreckon's samples and budgets: a signal after an exact number of events. */
#pragma once

#include "engine/lwp/occurrence.h"
#include "engine/runtime/thread.h"

long alarms_set(struct thread *thread, uint64_t request);

static inline bool alarm_is_set(const struct alarm *alarm)
{
    return alarm->request && alarm->left != LIBRARY_NEVER;
}

void alarms_count(struct thread *thread, const struct occurrence *occurrence);
