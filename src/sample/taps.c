#include "sample/taps.h"

#include "count/access.h"
#include "sample/attributes.h"
#include "sample/refusal.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum {
    SMALLEST_RING_SIZE = 64 << 10
};

struct opening {
    struct taps *taps;
    const struct sample_plan *plan;
    const NumberList *threads;
    struct builder *builder;
    int *leaders; /* by outlet and thread: the descriptor of the current group */
};

static int open_event(struct taps *taps, const struct perf_event_attr *attr, pid_t thread, int cpu, int group)
{
    int descriptor = access_open(attr, thread, cpu, group);
    if (descriptor >= 0)
        ARRAY_PUSH(taps->descriptors, descriptor);
    return descriptor;
}

static bool open_outlets(const struct opening *opening, GError **error)
{
    struct taps *taps = opening->taps;
    struct perf_event_attr attr = tracking_attributes(opening->plan);
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = attr.inherit = 0;
    /* On this process, so that the rings outlive whichever threads exit. */
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        int descriptor = open_event(taps, &attr, 0, cpu, -1);
        if (descriptor >= 0)
            ARRAY_PUSH(taps->outlets, (struct outlet){.cpu = cpu, .descriptor = descriptor});
        else if (errno != ENODEV) /* it is offline */
            return fail_refused(NULL, NULL, errno, error);
    }
    return taps->outlets.count || fail_refused(NULL, NULL, ENODEV, error);
}

static bool map_rings(const struct opening *opening, GError **error)
{
    struct outlet *outlets = opening->taps->outlets.items;
    size_t count = opening->taps->outlets.count;
    for (size_t size = wanted_ring_size(opening->plan, count); size >= SMALLEST_RING_SIZE; size /= 2) {
        size_t mapped = 0;
        while (mapped < count && ring_map(&outlets[mapped].ring, outlets[mapped].descriptor, size))
            mapped++;
        if (mapped == count)
            return true;
        while (mapped > 0)
            ring_unmap(&outlets[--mapped].ring);
    }
    return fail(
        error, ERROR_SYSTEM,
        "cannot lock memory for the samples; end other recordings, or raise 'ulimit -l' or the setting "
        "kernel.perf_event_mlock_kb");
}

/* Gives up what the kernel may not grant and the recording can do without. False when nothing is left. */
static bool ask_for_less(const struct opening *opening, const struct planned_event *planned,
                         struct perf_event_attr *attr, int cause)
{
    if (cause == EINVAL && attr->read_format) { /* before Linux 6.0 */
        attr->read_format = 0;
        return true;
    }
    if (attr->exclude_kernel || !access_narrow(attr, cause, planned->modes_given))
        return false;
    attr->exclude_callchain_kernel = 1;
    profile_add_notice(
        builder_profile(opening->builder),
        "only user mode was sampled; the kernel too needs 'sysctl kernel.perf_event_paranoid=1'");
    return true;
}

/* A thread may have exited, and on a hybrid CPU each kind of core refuses the other's events. */
static bool may_be_local(int cause)
{
    return cause == ESRCH || cause == ENOENT || cause == ENODEV;
}

/* `planned` is NULL for the tracking event. */
static bool open_everywhere(const struct opening *opening, const struct planned_event *planned,
                            struct perf_event_attr attr, GError **error)
{
    struct taps *taps = opening->taps;
    uint32_t event = builder_add_event(opening->builder, &attr);
    builder_name_event(opening->builder, event, planned ? planned->name : "");
    bool joins_group = planned && planned->joins_group;
    size_t before = taps->descriptors.count;
    int cause = ESRCH;
    for (size_t i = 0; i < taps->outlets.count * opening->threads->count; i++) {
        const struct outlet *outlet = &taps->outlets.items[i / opening->threads->count];
        pid_t thread = opening->threads->items[i % opening->threads->count];
        int descriptor = -1;
        do {
            descriptor = open_event(taps, &attr, thread, outlet->cpu, joins_group ? opening->leaders[i] : -1);
            cause = descriptor < 0 ? errno : cause;
        } while (descriptor < 0 && planned && ask_for_less(opening, planned, &attr, cause));
        if (!joins_group)
            opening->leaders[i] = descriptor;
        if (descriptor < 0 && may_be_local(cause))
            continue;
        if (descriptor < 0)
            return fail_refused(opening->plan, planned, cause, error);
        uint64_t id = 0;
        if (ioctl(descriptor, PERF_EVENT_IOC_ID, &id) != 0 ||
            ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, outlet->descriptor) != 0)
            return fail_refused(opening->plan, planned, errno, error);
        builder_add_id(opening->builder, event, id);
    }
    return taps->descriptors.count > before || fail_refused(opening->plan, planned, cause, error);
}

bool taps_open(struct taps *taps, const struct sample_plan *plan, const NumberList *threads,
               struct builder *builder, GError **error)
{
    struct opening opening = {taps, plan, threads, builder, NULL};
    if (!open_outlets(&opening, error) || !map_rings(&opening, error))
        return false;
    g_autofree int *leaders = g_new0(int, taps->outlets.count * threads->count);
    opening.leaders = leaders;
    if (!open_everywhere(&opening, NULL, tracking_attributes(plan), error))
        return false;
    for (size_t i = 0; i < plan->events.count; i++) {
        struct perf_event_attr attr;
        if (!sampling_attributes(plan, &plan->events.items[i], taps->outlets.items[0].ring.size, &attr,
                                 error) ||
            !open_everywhere(&opening, &plan->events.items[i], attr, error))
            return false;
    }
    return true;
}

void taps_close(struct taps *taps)
{
    for (size_t i = 0; i < taps->outlets.count; i++)
        ring_unmap(&taps->outlets.items[i].ring);
    for (size_t i = taps->descriptors.count; i-- > 0;)
        close(taps->descriptors.items[i]);
    g_free(taps->outlets.items);
    g_free(taps->descriptors.items);
}

void taps_switch(const struct taps *taps, bool on)
{
    for (size_t i = taps->outlets.count; i < taps->descriptors.count; i++)
        ioctl(taps->descriptors.items[i], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t taps_lost(const struct taps *taps)
{
    uint64_t lost = 0;
    for (size_t i = 0; i < taps->descriptors.count; i++) {
        struct {
            uint64_t value, lost;
        } reading;
        if (read(taps->descriptors.items[i], &reading, sizeof reading) == sizeof reading)
            lost += reading.lost;
    }
    return lost;
}

/* The record at the front of a ring. */
struct front {
    struct ring *ring;
    struct record record;
    uint64_t time;
};

static bool read_front(struct front *front, const struct builder *builder, uint64_t deadline)
{
    if (!ring_peek(front->ring, &front->record))
        return false;
    front->time = builder_time_of(builder, &front->record);
    return front->time <= deadline;
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* Whatever led to a record older than the deadline, such as a mapping made on another CPU, is visible. */
bool taps_drain(struct taps *taps, struct builder *builder, GError **error)
{
    uint64_t deadline = now();
    g_autofree struct front *fronts = g_new0(struct front, taps->outlets.count);
    size_t count = 0;
    for (size_t i = 0; i < taps->outlets.count; i++) {
        fronts[count].ring = &taps->outlets.items[i].ring;
        ring_refresh(fronts[count].ring);
        count += read_front(&fronts[count], builder, deadline);
    }
    builder_next_round(builder);
    while (count) {
        struct front *oldest = fronts;
        for (size_t i = 1; i < count; i++)
            oldest = fronts[i].time < oldest->time ? &fronts[i] : oldest;
        if (!builder_take(builder, &oldest->record, error))
            return false;
        ring_pass(oldest->ring, &oldest->record);
        if (!read_front(oldest, builder, deadline))
            *oldest = fronts[--count];
    }
    return true;
}
