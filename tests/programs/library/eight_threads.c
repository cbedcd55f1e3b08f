// Eight threads with different periods, half of which overwrite, while the first thread drains them all.
#include "library/library.h"

#include <stdatomic.h>

enum {
    THREADS = 8,
    CALLS = 200000
};

static struct worker {
    pthread_t thread;
    _Atomic(struct reckon_ring *) ring;
    _Atomic bool done;
    uint32_t period, last, seen;
} workers[THREADS];

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct reckon_ring *ring;
    bool overwrites = worker->period % 2;
    CHECK(reckon_ring_open(RING(.value_period = worker->period, .capacity = overwrites ? 16 : 1 << 17,
                                .flags = overwrites ? RECKON_RING_OVERWRITE : 0),
                           &ring) == 0);
    worker->ring = ring;
    for (uint32_t i = 1; i <= CALLS; i++)
        CHECK(reckon_sample_value(~(uint64_t)i, i, (uint16_t)worker->period) == 0);
    worker->done = true;
    return NULL;
}

static bool drain(struct worker *worker)
{
    struct reckon_record records[64];
    bool was_done = worker->done;
    size_t count = worker->ring ? reckon_ring_drain(worker->ring, records, 64) : 0;
    for (struct reckon_record *record = records; record < records + count; record++, worker->seen++) {
        CHECK(record->flags == worker->period && record->data2 == ~(uint64_t)record->data1);
        CHECK(record->data1 > worker->last && record->data1 % worker->period == 0);
        worker->last = record->data1;
    }
    return count || !was_done;
}

int main(void)
{
    for (uint32_t i = 0; i < THREADS; i++) {
        workers[i].period = i + 1;
        CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
    for (bool busy = true; busy;) {
        busy = false;
        for (int i = 0; i < THREADS; i++)
            busy |= drain(&workers[i]);
    }
    for (struct worker *worker = workers; worker < workers + THREADS; worker++) {
        pthread_join(worker->thread, NULL);
        uint64_t missed = reckon_ring_missed(worker->ring);
        CHECK(worker->seen + missed == CALLS / worker->period && (worker->period % 2 || !missed));
        CHECK(worker->last == CALLS - CALLS % worker->period && reckon_ring_close(worker->ring) == 0);
    }
    return 0;
}
