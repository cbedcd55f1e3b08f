// Insertions, values, full rings, thresholds, bad options, signals, thread exit and fork.
#include "library/library.h"

static struct reckon_ring *ring;
static struct reckon_record records[4096];

static size_t drain(void)
{
    return reckon_ring_drain(ring, records, sizeof records / sizeof *records);
}

static void reopen(const struct reckon_ring_options *options)
{
    CHECK(reckon_ring_close(ring) == 0 && reckon_ring_open(options, &ring) == 0);
}

static void ignore_ring(struct reckon_ring *unused, void *context)
{
    (void)unused;
    ++*(int *)context;
}

static void bad_options(void)
{
    struct reckon_ring *other;
    REFUSED(reckon_ring_open(&(struct reckon_ring_options){0}, &ring), EINVAL, "sizeof");
    REFUSED(reckon_ring_open(RING(.capacity = 100), &ring), EINVAL, "power of two");
    REFUSED(reckon_ring_open(RING(.flags = 64), &ring), EINVAL, "0x40");
    REFUSED(reckon_ring_open(RING(.threshold = 1), &ring), EINVAL, "callback");
    REFUSED(reckon_ring_open(RING(.threshold = 5000, .callback = ignore_ring), &ring), EINVAL, "capacity");
    REFUSED(reckon_ring_open(RING(.filter_first = 2, .filter_last = 1), &ring), EINVAL, "filter");
    REFUSED(reckon_ring_open(RING(.clock_period = 1), &ring), EINVAL, "nanoseconds");
    REFUSED(reckon_ring_open(RING(.value_period = 7, .random_bits = 3), &ring), EINVAL, "random_bits");
    REFUSED(reckon_ring_open(RING(.value_period = 1ull << 40), &ring), EINVAL, "at most");
    struct {
        struct reckon_ring_options options;
        uint64_t later;
    } newer = {{.size = sizeof newer}, 1};
    REFUSED(reckon_ring_open(&newer.options, &ring), E2BIG, "upgrade");
    CHECK(!ring && reckon_insert(0, 0, 0) == -ENOENT && reckon_sample_value(0, 0, 0) == 0);
    newer.later = 0;
    reopen(&newer.options);
    reopen(
        &(struct reckon_ring_options){.size = offsetof(struct reckon_ring_options, capacity), .capacity = 3});
    REFUSED(reckon_ring_open(NULL, &other), EBUSY, "already");
    REFUSED(reckon_ring_descriptor(ring), EINVAL, "POLLABLE");
}

static void contents(void)
{
    reopen(RING(.value_period = 10, .flags = RECKON_RING_TIMESTAMPS));
    CHECK(sizeof *records == 32 && reckon_insert(0x1122334455667788, 9, 0xabcd) == 0);
    for (uint32_t i = 1; i <= 35; i++)
        reckon_sample_value(0, i, 0);
    CHECK(drain() == 4);
    CHECK(drain() == 0 && records[0].kind == RECKON_RECORD_INSERTED);
    CHECK(records[0].data2 == 0x1122334455667788 && records[0].data1 == 9 && records[0].flags == 0xabcd);
    CHECK(records[0].address && records[0].address < records[1].address &&
          records[1].address == records[3].address);
    for (uint32_t i = 1; i < 4; i++)
        CHECK(records[i].kind == RECKON_RECORD_VALUE && records[i].data1 == 10 * i &&
              records[i].timestamp > records[i - 1].timestamp);
}

static void random_periods(void)
{
    reopen(RING(.value_period = 20, .random_bits = 3));
    for (uint32_t i = 0; i < 20000; i++)
        reckon_sample_value(0, i, 0);
    uint32_t gaps = 0;
    for (size_t i = drain() - 1; i > 0; i--)
        gaps |= 1u << (records[i].data1 - records[i - 1].data1);
    CHECK(gaps == 0xffu << 16);
}

static void full_rings(void)
{
    for (uint32_t overwrites = 0; overwrites < 2; overwrites++) {
        reopen(RING(.capacity = 8, .flags = overwrites ? RECKON_RING_OVERWRITE : 0));
        for (uint32_t i = 0; i < 21; i++)
            CHECK(reckon_insert(0, i, 0) == (i < 8 || overwrites ? 0 : -ENOBUFS));
        CHECK(reckon_ring_missed(ring) == 13 && drain() == 8 && reckon_ring_missed(ring) == 13);
        for (uint32_t i = 0; i < 8; i++)
            CHECK(records[i].data1 == 13 * overwrites + i && !records[i].timestamp);
    }
}

static void thresholds(void)
{
    int calls = 0;
    reopen(RING(.threshold = 3, .callback = ignore_ring, .context = &calls, .flags = RECKON_RING_POLLABLE));
    int descriptor = reckon_ring_descriptor(ring);
    for (int round = 0; round < 2; round++) {
        for (int i = 1; i <= 5; i++)
            CHECK(reckon_insert(0, 0, 0) == 0 && calls == round + (i >= 3) &&
                  is_readable(descriptor) == (i >= 3));
        uint64_t count;
        CHECK(read(descriptor, &count, sizeof count) == sizeof count && drain() == 5);
    }
    reopen(NULL);
}

static volatile uint32_t handled;

static void insert_from_handler(int number)
{
    uint32_t serial = handled++;
    reckon_insert(~(uint64_t)serial, serial, (uint16_t)number);
    reckon_sample_value(0, 0, 0);
}

static void signals(void)
{
    reopen(RING(.value_period = 3));
    send_timer_signals(insert_from_handler, 30);
    uint32_t inserted = 0, values = 0, next[2] = {0};
    for (bool last = false; !last;) {
        if ((last = handled > 3000))
            send_timer_signals(SIG_IGN, 0);
        for (int i = 0; i < 500; i++, inserted++) {
            reckon_insert(~(uint64_t)inserted, inserted, 0);
            reckon_sample_value(0, 0, 0);
        }
        for (struct reckon_record *record = records, *end = records + drain(); record < end; record++) {
            if (record->kind == RECKON_RECORD_VALUE)
                values++;
            else
                CHECK(record->data1 == next[record->flags != 0]++ &&
                      record->data2 == ~(uint64_t)record->data1);
        }
    }
    CHECK(next[0] == inserted && next[1] == handled && values == (inserted + handled) / 3);
}

static void *leave_a_ring(void *result)
{
    REFUSED(reckon_ring_close(ring), EPERM, "another thread");
    CHECK(reckon_ring_open(NULL, result) == 0 && reckon_insert(0, 42, 0) == 0);
    return NULL;
}

static void threads_and_forks(void)
{
    struct reckon_ring *left;
    run_in_thread(leave_a_ring, &left);
    CHECK(drain() == 0 && reckon_ring_drain(left, records, 9) == 1 && records[0].data1 == 42);
    CHECK(reckon_ring_close(left) == 0);
    int status;
    if (fork() == 0) {
        CHECK(reckon_insert(0, 0, 0) == -ENOENT);
        reopen(NULL);
        _exit(reckon_insert(0, 0, 0) || drain() != 1);
    }
    CHECK(wait(&status) > 0 && status == 0 && reckon_insert(0, 0, 0) == 0 && drain() == 1);
}

int main(void)
{
    bad_options();
    contents();
    random_periods();
    full_rings();
    thresholds();
    signals();
    threads_and_forks();
    return reckon_ring_close(ring);
}
