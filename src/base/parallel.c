#include "base/parallel.h"

#include "base/thread.h"

#include <stdatomic.h>

enum {
    MAX_THREADS = 8
};

struct work {
    void (*job)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void *take_jobs(void *data)
{
    struct work *work = data;
    for (size_t i = work->next++; i < work->count; i = work->next++)
        work->job(work->context, i);
    return NULL;
}

void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context)
{
    struct work work = {.job = job, .context = context, .count = count};
    size_t wanted = MIN(count, MIN(g_get_num_processors(), MAX_THREADS));
    GThread *helpers[MAX_THREADS] = {0};
    /* When no thread can start, as under a tight ulimit, this one does everything. */
    for (size_t i = 1; i < wanted; i++)
        helpers[i] = thread_try_start("reckon-work", take_jobs, &work);
    take_jobs(&work);
    for (size_t i = 1; i < wanted; i++)
        if (helpers[i])
            g_thread_join(helpers[i]);
}
