/* The open events of a recording: each on every CPU for every thread, all writing to one ring per CPU. */
#pragma once

#include "records/builder.h"
#include "sample/plan.h"
#include "sample/ring.h"

struct outlet {
    int cpu;
    int descriptor; /* of the event that owns the ring */
    struct ring ring;
};

/* Starts as zeroes. */
struct taps {
    ARRAY(struct outlet) outlets;
    ARRAY(int) descriptors;
};

/* In `threads`, -1 stands for the whole system. Enters the events in the builder. */
bool taps_open(struct taps *taps, const struct sample_plan *plan, const NumberList *threads,
               struct builder *builder, GError **error);
void taps_close(struct taps *taps);

void taps_switch(const struct taps *taps, bool on);

/* How many records found their ring full; zero where the kernel does not count them. */
uint64_t taps_lost(const struct taps *taps);

/* Hands the builder, in order, every record made until now. */
bool taps_drain(struct taps *taps, struct builder *builder, GError **error);
