/* Prints the nanoseconds that each of libreckon's frequent calls takes, after those of a perf counter's read.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <reckon/reckon.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    BATCH = 1024,
    BATCHES = 32,
    ROUNDS = 25,
};

static int perf_counter;
static struct reckon_ring *ring;

static void read_counter(void)
{
    uint64_t count;
    for (uint32_t i = 0; i < BATCH; i++)
        if (read(perf_counter, &count, sizeof count) != sizeof count)
            err(1, "cannot read the perf counter");
}

static void insert(void)
{
    for (uint32_t i = 0; i < BATCH; i++)
        if (reckon_insert(i, i, 0) != 0)
            errx(1, "an insertion was missed");
}

static void insert_and_drain(void)
{
    static struct reckon_record records[BATCH];
    insert();
    reckon_ring_drain(ring, records, BATCH);
}

static void sample_value(void)
{
    for (uint32_t i = 0; i < BATCH; i++)
        reckon_sample_value(i, i, 0);
}

static void pass_through_region(void)
{
    for (uint32_t i = 0; i < BATCH; i++) {
        reckon_region_enter("region");
        reckon_region_leave();
    }
}

static double thread_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void measure(const char *name, void (*run_batch)(void), uint32_t ring_flags)
{
    struct reckon_ring_options options = {
        .size = sizeof options, .flags = ring_flags, .value_period = 1 << 30};
    if (reckon_ring_open(&options, &ring) != 0)
        errx(1, "%s", reckon_error_message());
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = thread_nanoseconds();
        for (int batch = 0; batch < BATCHES; batch++)
            run_batch();
        double taken = thread_nanoseconds() - start;
        best = round && best < taken ? best : taken;
    }
    reckon_ring_close(ring);
    printf("%s\t%f\n", name, best / (BATCHES * BATCH));
}

int main(void)
{
    /* A software counter, since every machine has one, and it is cheaper to read than a hardware one. */
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .exclude_kernel = 1};
    perf_counter = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    if (perf_counter < 0)
        err(1, "cannot open a perf counter");
    measure("read of a perf counter (task-clock)", read_counter, 0);
    measure("Insert", insert, RECKON_RING_OVERWRITE);
    measure("Insert and drain", insert_and_drain, 0);
    measure("Value sample that does not fire", sample_value, 0);
    measure("Disabled region, entered and left", pass_through_region, 0);
    return 0;
}
