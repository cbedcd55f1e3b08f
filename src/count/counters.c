#include "count/counters.h"

#include "count/access.h"
#include "native/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SPARE_DESCRIPTORS = 16,
};

struct place {
    pid_t pid;
    int cpu;
};

typedef ARRAY(struct place) Places;

struct descriptor {
    int number;
    struct place place;
    const char *pmu;
    bool leads;
    bool takes_turns; /* with the thread's others: it is on one kind of core at a time */
    struct raw_count latest, previous;
};

struct counter {
    ARRAY(struct descriptor) descriptors;
    char *failure;
    bool refused;
    bool narrowed; /* to user mode, for want of permission */
    const char *note;
};

struct counters {
    const EventList *events;
    struct counter *items;
    Places places;
};

static bool add_threads(Places *places, pid_t pid, GError **error)
{
    g_auto(NumberList) threads = process_threads(pid);
    for (size_t i = 0; i < threads.count; i++)
        ARRAY_PUSH(*places, (struct place){threads.items[i], -1});
    return threads.count || fail(error, ERROR_USAGE, "there is no process %d; check the number with ps", pid);
}

static bool find_places(Places *places, const struct count_scope *scope, GError **error)
{
    for (size_t i = 0; i < scope->processes.count; i++)
        if (!add_threads(places, scope->processes.items[i], error))
            return false;
    for (size_t i = 0; i < scope->cpus.count; i++)
        ARRAY_PUSH(*places, (struct place){-1, scope->cpus.items[i]});
    /* Counters on reckon itself stay disabled; the copies that a child inherits start at its exec. */
    if (!places->count)
        ARRAY_PUSH(*places, (struct place){0, -1});
    return true;
}

/* A group cannot span two kinds of core, and a software event must not be tied to one of them. */
static bool can_join(const struct descriptor *leader, const struct descriptor *member)
{
    bool one_is_software = !leader->pmu || !member->pmu;
    return leader->leads && leader->place.pid == member->place.pid &&
           leader->place.cpu == member->place.cpu &&
           (leader->pmu == member->pmu || (one_is_software && !leader->takes_turns && !member->takes_turns));
}

static int find_group(const struct counters *counters, size_t index, const struct descriptor *member)
{
    const struct event *events = counters->events->items;
    for (size_t i = events[index].leader; i < index; i++)
        for (size_t j = 0;
             events[i].leader == events[index].leader && j < counters->items[i].descriptors.count; j++)
            if (can_join(&counters->items[i].descriptors.items[j], member))
                return counters->items[i].descriptors.items[j].number;
    return -1;
}

static void open_one(struct counters *counters, size_t index, const struct event_encoding *encoding,
                     struct place place, bool takes_turns)
{
    struct counter *counter = &counters->items[index];
    struct descriptor descriptor = {.place = place, .pmu = encoding->pmu, .takes_turns = takes_turns};
    int group = find_group(counters, index, &descriptor);
    struct perf_event_attr attr = encoding->attr;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.sample_period = attr.freq = attr.precise_ip = 0;
    attr.inherit = place.pid >= 0;
    attr.disabled = group < 0;
    attr.enable_on_exec = group < 0 && place.pid == 0;
    attr.pinned &= group < 0;
    bool modes_given = counters->events->items[index].modes_given;
    int number = access_open_or_narrow(&attr, modes_given, place.pid, place.cpu, group);
    int failure = errno;
    counter->narrowed |= attr.exclude_kernel && !encoding->attr.exclude_kernel && !access_is_clock(&attr);
    if (number >= 0) {
        descriptor.number = number;
        descriptor.leads = group < 0;
        ARRAY_PUSH(counter->descriptors, descriptor);
    } else if (failure != ESRCH && !counter->failure) { /* a thread may have ended since it was listed */
        bool lacks_slots =
            failure == EINVAL && group < 0 && event_needs_slots(&counters->events->items[index]);
        counter->failure =
            lacks_slots
                ? g_strdup("it counts only in a group that slots leads, as in {slots,topdown-retiring}")
                : access_explain(failure, &attr, place.pid);
        counter->refused = access_is_refusal(failure);
    }
}

static void open_on_cpus(struct counters *counters, size_t index, const struct event_encoding *encoding)
{
    NumberList cpus = {0};
    if (encoding->cpus)
        number_list_parse(&cpus, encoding->cpus);
    for (size_t i = 0; encoding->system_wide && i < cpus.count; i++)
        open_one(counters, index, encoding, (struct place){-1, cpus.items[i]}, false);
    for (size_t i = 0; !encoding->system_wide && i < counters->places.count; i++)
        if (!encoding->cpus || number_list_has(&cpus, counters->places.items[i].cpu))
            open_one(counters, index, encoding, counters->places.items[i], false);
    g_free(cpus.items);
}

static void close_descriptors(struct counter *counter)
{
    while (counter->descriptors.count)
        close(counter->descriptors.items[--counter->descriptors.count].number);
}

static void open_event(struct counters *counters, size_t index)
{
    const struct event *event = &counters->events->items[index];
    const struct event_encoding *encodings = event->encodings.items;
    struct counter *counter = &counters->items[index];
    size_t count = event->encodings.count;
    bool on_cpus = encodings->system_wide || counters->places.items->pid < 0;
    for (size_t i = 0; on_cpus && i < count; i++)
        open_on_cpus(counters, index, &encodings[i]);
    for (size_t i = 0; !on_cpus && i < counters->places.count * count; i++)
        open_one(counters, index, &encodings[i % count], counters->places.items[i / count], count > 1);
    if (!counter->failure && !counter->descriptors.count)
        counter->failure = g_strdup(on_cpus ? "none of the chosen CPUs has it" : "the process has ended");
    if (counter->failure) /* a part would pass for the whole */
        close_descriptors(counter);
    if (encodings->system_wide)
        counter->note = "for the whole system";
    else if (!on_cpus && count == 1 && encodings->cpus)
        counter->note = counter->narrowed ? "user mode only, as if always on this kind of core"
                                          : "as if always on this kind of core";
    else if (counter->narrowed)
        counter->note = "user mode only";
}

/*
 * Many CPUs times many events need many descriptors. The program must inherit the old limit, so a few
 * numbers below that are kept free for starting it.
 */
static void open_events(struct counters *counters, const bool *wanted)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    int spares[SPARE_DESCRIPTORS];
    for (size_t i = 0; i < SPARE_DESCRIPTORS; i++)
        spares[i] = open("/", O_PATH | O_CLOEXEC);
    for (size_t i = 0; i < counters->events->count; i++)
        if (wanted[i])
            open_event(counters, i);
    for (size_t i = 0; i < SPARE_DESCRIPTORS; i++)
        if (spares[i] >= 0)
            close(spares[i]);
    setrlimit(RLIMIT_NOFILE, &limit);
}

static bool check_permission(const struct counters *counters, GError **error)
{
    const char *refusal = NULL;
    for (size_t i = 0; i < counters->events->count; i++) {
        if (counters->items[i].descriptors.count)
            return true;
        if (counters->items[i].refused && !refusal)
            refusal = counters->items[i].failure;
    }
    return !refusal || counters->places.items->pid == 0 || fail(error, ERROR_SYSTEM, "%s", refusal);
}

struct counters *counters_open(const EventList *events, const bool *wanted, const struct count_scope *scope,
                               GError **error)
{
    g_autoptr(Counters) counters = g_new0(struct counters, 1);
    counters->events = events;
    counters->items = g_new0(struct counter, events->count);
    if (!find_places(&counters->places, scope, error))
        return NULL;
    open_events(counters, wanted);
    return check_permission(counters, error) ? g_steal_pointer(&counters) : NULL;
}

void counters_free(struct counters *counters)
{
    for (size_t i = 0; i < counters->events->count; i++) {
        close_descriptors(&counters->items[i]);
        g_free(counters->items[i].descriptors.items);
        g_free(counters->items[i].failure);
    }
    g_free(counters->items);
    g_free(counters->places.items);
    g_free(counters);
}

void counters_start(struct counters *counters)
{
    for (size_t i = 0; i < counters->events->count; i++)
        for (size_t j = 0; j < counters->items[i].descriptors.count; j++) {
            const struct descriptor *descriptor = &counters->items[i].descriptors.items[j];
            if (descriptor->leads && descriptor->place.pid != 0)
                ioctl(descriptor->number, PERF_EVENT_IOC_ENABLE, 0);
        }
}

void counters_snapshot(struct counters *counters)
{
    for (size_t i = 0; i < counters->events->count; i++) {
        struct counter *counter = &counters->items[i];
        for (size_t j = 0; j < counter->descriptors.count; j++) {
            struct descriptor *descriptor = &counter->descriptors.items[j];
            descriptor->previous = descriptor->latest;
            if (read(descriptor->number, &descriptor->latest, sizeof descriptor->latest) !=
                    sizeof descriptor->latest &&
                !counter->failure)
                counter->failure =
                    g_strdup("it was pinned, and lost its counter; ask for fewer pinned events");
        }
    }
}

/* Sums the descriptors from *next on that take turns, and steps past them. */
static struct raw_count take_turns(const struct counter *counter, size_t *next, bool since_start)
{
    struct raw_count sum = {0};
    const struct descriptor *first = &counter->descriptors.items[*next];
    do {
        const struct descriptor *descriptor = &counter->descriptors.items[(*next)++];
        struct raw_count before = since_start ? (struct raw_count){0} : descriptor->previous;
        sum.value += descriptor->latest.value - before.value;
        sum.running_ns += descriptor->latest.running_ns - before.running_ns;
        sum.enabled_ns = MAX(sum.enabled_ns, descriptor->latest.enabled_ns - before.enabled_ns);
    } while (first->takes_turns && *next < counter->descriptors.count &&
             counter->descriptors.items[*next].place.pid == first->place.pid);
    sum.running_ns = MIN(sum.running_ns, sum.enabled_ns);
    return sum;
}

struct reading counters_reading(const struct counters *counters, size_t event, bool since_start)
{
    const struct counter *counter = &counters->items[event];
    if (counter->failure)
        return (struct reading){.note = counter->failure};
    long double value = 0; /* holds any 64-bit count exactly */
    uint64_t enabled = 0;
    uint64_t observed = 0;
    uint64_t running = 0;
    for (size_t next = 0; next < counter->descriptors.count;) {
        struct raw_count raw = take_turns(counter, &next, since_start);
        value += raw.running_ns ? raw.value * ((long double)raw.enabled_ns / raw.running_ns) : 0;
        observed += raw.running_ns ? raw.enabled_ns : 0;
        enabled += raw.enabled_ns;
        running += raw.running_ns;
    }
    if (enabled && !running)
        return (struct reading){.note = "it never had a hardware counter; ask for fewer events or a smaller "
                                        "group, or run for longer on a core that has it"};
    return (struct reading){.counted = true,
                            .value =
                                enabled ? (uint64_t)(value * ((long double)enabled / observed) + 0.5L) : 0,
                            .running_ns = running,
                            .share = enabled ? (double)running / (double)enabled : 1,
                            .note = counter->note};
}
