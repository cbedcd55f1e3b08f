#include "base/thread.h"

#include <signal.h>

GThread *thread_try_start(const char *name, GThreadFunc work, void *context)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    GThread *thread = g_thread_try_new(name, work, context, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}
