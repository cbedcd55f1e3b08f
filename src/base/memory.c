#include "base/memory.h"

#include "base/descriptor.h"

#include <glib.h>
#include <malloc.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static int exit_status = 1;
static _Thread_local volatile bool may_fail;

_Noreturn static void give_up(const char *message)
{
    static atomic_flag is_reported = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_reported))
        pause();
    descriptor_write(STDERR_FILENO, message, strlen(message));
    _exit(exit_status);
}

void memory_exhausted(void)
{
    give_up("reckon: out of memory; " MEMORY_REMEDY "\n");
}

void memory_exhausted_for_thread(void)
{
    give_up("reckon: cannot start a thread; raise 'ulimit -v' or 'ulimit -u', or lower 'ulimit -s'\n");
}

void *memory_try_allocate(size_t count, size_t size)
{
    may_fail = true;
    void *memory = g_try_malloc0_n(count, size);
    may_fail = false;
    return memory;
}

void memory_allocation_failed(void)
{
    if (!may_fail)
        memory_exhausted();
}

static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *message, void *unused)
{
    if (strstr(message, "failed to allocate"))
        memory_exhausted();
    g_log_default_handler(domain, level, message, unused);
}

void memory_exhaustion_exits_with(int status)
{
    exit_status = status;
    g_log_set_default_handler(on_fatal_error, NULL);
    /* Each further arena reserves 64 MB, and a thread that cannot get one takes a page per allocation. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
}
