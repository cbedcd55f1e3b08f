#include "count/probe.h"

#include "count/access.h"
#include "count/counters.h"
#include "events/parse.h"

#include <errno.h>
#include <unistd.h>

enum {
    MOST_TRIED = 4, /* kinds of core */
    SPINS = 20000,
    LONGEST_WAIT_NS = 50000000,
};

enum demand {
    MUST_OPEN,
    MUST_COUNT, /* in a loop of instructions and branches, if it gets a counter */
    MUST_RUN,   /* and it must get one */
};

static int open_on_self(const struct event *event, const struct event_encoding *encoding, char **fault)
{
    struct perf_event_attr attr = encoding->attr;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.sample_period = attr.freq = attr.precise_ip = 0;
    pid_t pid = encoding->system_wide ? -1 : 0;
    int cpu = encoding->system_wide ? (int)g_ascii_strtoll(encoding->cpus, NULL, 10) : -1;
    int descriptor = access_open_or_narrow(&attr, event->modes_given, pid, cpu, -1);
    if (descriptor < 0 && !*fault)
        *fault = access_explain(errno, &attr, pid);
    return descriptor;
}

static struct raw_count spin_and_read(const int *descriptors, size_t count)
{
    for (volatile int spin = 0; spin < SPINS;)
        spin = spin + 1;
    struct raw_count sum = {0};
    for (size_t i = 0; i < count; i++) {
        struct raw_count raw;
        if (read(descriptors[i], &raw, sizeof raw) == sizeof raw) {
            sum.value += raw.value;
            sum.running_ns += raw.running_ns;
            sum.enabled_ns = MAX(sum.enabled_ns, raw.enabled_ns);
        }
    }
    return sum;
}

static const char *check_counting(const int *descriptors, size_t count, enum demand demand)
{
    struct raw_count sum;
    do /* other users of the counters may make it wait for its turn */
        sum = spin_and_read(descriptors, count);
    while (demand == MUST_RUN && !sum.running_ns && sum.enabled_ns && sum.enabled_ns < LONGEST_WAIT_NS);
    if (!sum.running_ns)
        return demand == MUST_RUN ? "the hardware counters open but never run, as under some hypervisors"
                                  : NULL;
    return sum.value ? NULL : "the hardware counter opens but stays at zero, as under some hypervisors";
}

static char *try_event(const struct event *event, enum demand demand)
{
    char *fault = NULL;
    int descriptors[MOST_TRIED];
    size_t count = MIN(event->encodings.count, MOST_TRIED);
    for (size_t i = 0; i < count; i++)
        descriptors[i] = open_on_self(event, &event->encodings.items[i], &fault);
    if (!fault && demand != MUST_OPEN)
        fault = g_strdup(check_counting(descriptors, count, demand));
    for (size_t i = 0; i < count; i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    return fault;
}

static void *try_hardware(G_GNUC_UNUSED void *unused)
{
    g_auto(EventList) basics = {0};
    event_list_parse(&basics, "cycles:u,instructions:u", NULL, NULL);
    g_autofree char *fault = try_event(&basics.items[0], MUST_RUN);
    return fault ? try_event(&basics.items[1], MUST_RUN) : NULL;
}

const char *probe_hardware(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, try_hardware, NULL);
}

static bool always_happens(const struct event *event)
{
    const struct perf_event_attr *attr = &event->encodings.items->attr;
    uint32_t generic = (uint32_t)attr->config;
    if (attr->exclude_user || attr->exclude_host)
        return false;
    if (attr->type == PERF_TYPE_HARDWARE &&
        (generic == PERF_COUNT_HW_CPU_CYCLES || generic == PERF_COUNT_HW_REF_CPU_CYCLES))
        return true;
    return event->stand_in && !event->simulated && !g_str_equal(event->stand_in, "calls");
}

char *probe_event(const struct event *event)
{
    if (event->obstacle || event->kind == EVENT_ELAPSED)
        return g_strdup(event->obstacle);
    if (event->kind == EVENT_ENGINE)
        return g_strdup("only the engine counts it");
    const struct event_encoding *encoding = event->encodings.items;
    bool on_core = event->kind == EVENT_HARDWARE && g_str_has_prefix(encoding->pmu, "cpu");
    if (on_core && probe_hardware())
        return g_strdup(probe_hardware());
    if (on_core && event_needs_slots(event)) /* it cannot be opened alone */
        return NULL;
    return try_event(event, on_core && always_happens(event) ? MUST_COUNT : MUST_OPEN);
}
