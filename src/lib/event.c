#include "lib/event.h"

#include "lib/engine_call.h"
#include "lib/failure.h"
#include "lib/vendor_event.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PMU(type, config)                                                                                    \
    {                                                                                                        \
        METHOD_PERF, RECKON_SOURCE_HARDWARE, true, type, config, 0                                           \
    }
#define HARDWARE(name) PMU(PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name)
#define CACHE(cache, operation, result)                                                                      \
    PMU(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |          \
                                PERF_COUNT_HW_CACHE_RESULT_##result << 16)
#define SOFTWARE(method, name)                                                                               \
    {                                                                                                        \
        method, RECKON_SOURCE_KERNEL, true, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name, 0                      \
    }

/* Only the engine has those whose source is exact or simulated here. It takes the others over if it can. */
static const struct {
    const char *name;
    struct event event;
} known[] = {
    {"instructions", HARDWARE(INSTRUCTIONS)},
    {"branches", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", HARDWARE(BRANCH_MISSES)},
    {"cycles", HARDWARE(CPU_CYCLES)},
    {"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
    {"cache-references", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", HARDWARE(CACHE_MISSES)},
    {"L1-icache-load-misses", CACHE(L1I, READ, MISS)},
    {"L1-dcache-load-misses", CACHE(L1D, READ, MISS)},
    {"L1-dcache-store-misses", CACHE(L1D, WRITE, MISS)},
    {"LLC-load-misses", CACHE(LL, READ, MISS)},
    {"LLC-store-misses", CACHE(LL, WRITE, MISS)},
    {"dTLB-load-misses", CACHE(DTLB, READ, MISS)},
    {"task-clock", SOFTWARE(METHOD_THREAD_CLOCK, TASK_CLOCK)},
    {"cpu-clock", SOFTWARE(METHOD_THREAD_CLOCK, CPU_CLOCK)},
    {"page-faults", SOFTWARE(METHOD_PAGE_FAULTS, PAGE_FAULTS)},
    {"context-switches", {.method = METHOD_CONTEXT_SWITCHES, .source = RECKON_SOURCE_KERNEL}},
    {"tsc", {.method = METHOD_TSC, .source = RECKON_SOURCE_KERNEL}},
    {"loads", {.source = RECKON_SOURCE_EXACT}},
    {"stores", {.source = RECKON_SOURCE_EXACT}},
    {"conditional-branches", {.source = RECKON_SOURCE_EXACT}},
    {"taken-branches", {.source = RECKON_SOURCE_EXACT}},
    {"calls", {.source = RECKON_SOURCE_EXACT}},
    {"rep-iterations", {.source = RECKON_SOURCE_EXACT}},
    {"flops", {.source = RECKON_SOURCE_EXACT}},
    {"LLC-fetch-misses", {.source = RECKON_SOURCE_SIMULATED}},
};

const char *reckon_event_name(size_t index)
{
    return index < sizeof known / sizeof *known ? known[index].name : NULL;
}

static bool is_raw(const char *name)
{
    size_t digits = strlen(name) - 1;
    return name[0] == 'r' && digits >= 1 && digits <= 16 &&
           strspn(name + 1, "0123456789abcdefABCDEF") == digits;
}

int event_find(const char *name, struct event *event)
{
    if (!name || !*name)
        return FAILURE(EINVAL, "the event has no name; reckon_event_name lists the built-in ones");
    int64_t number = engine_call(LIBRARY_FIND_EVENT, (uintptr_t)name);
    if (number >= 0) {
        *event = (struct event){
            .method = METHOD_ENGINE,
            .source = number & LIBRARY_SIMULATED_EVENT ? RECKON_SOURCE_SIMULATED : RECKON_SOURCE_EXACT,
            .config = (uint64_t)number,
        };
        return 0;
    }
    for (size_t i = 0; reckon_event_name(i); i++) {
        if (strcmp(known[i].name, name) != 0)
            continue;
        *event = known[i].event;
        if (event->source < RECKON_SOURCE_EXACT)
            return 0;
        return FAILURE(ENODEV, "only the engine counts '%s'; run a 64-bit program under 'reckon stat --%s'",
                       name, event->source == RECKON_SOURCE_EXACT ? "exact" : "simulate");
    }
    *event = (struct event)PMU(PERF_TYPE_RAW, 0);
    if (!is_raw(name))
        return vendor_event_encode(name, &event->type, &event->config, &event->config1);
    event->config = strtoull(name + 1, NULL, 16);
    return 0;
}

int event_open_perf(const char *name, const struct event *event, struct perf_event_attr attributes)
{
    attributes.size = sizeof attributes;
    attributes.type = event->type;
    attributes.config = event->config;
    attributes.config1 = event->config1;
    attributes.exclude_kernel = attributes.exclude_hv = 1;
    int descriptor = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor >= 0)
        return descriptor;
    if (errno == EACCES || errno == EPERM || errno == ENOSYS)
        return FAILURE(
            EACCES, "perf_event_open is not allowed here, so '%s' cannot be used; see 'reckon doctor'", name);
    if (errno == ENOENT || errno == ENODEV || errno == EOPNOTSUPP || errno == EINVAL)
        return FAILURE(ENODEV,
                       "this machine has no counter for '%s'; under 'reckon stat --exact' or '--simulate' "
                       "the engine may stand in",
                       name);
    return failure_of_system("open a counter for", name);
}
