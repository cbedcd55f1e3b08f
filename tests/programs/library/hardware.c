// Instructions as a performance monitoring unit counts and samples them.
#include "library/library.h"

int main(void)
{
    struct reckon_counter *counter;
    struct reckon_ring *ring;
    static struct reckon_record records[4096];
    skip_unless_permitted(reckon_counter_open("instructions", NULL, &counter));
    CHECK(reckon_counter_source(counter) == RECKON_SOURCE_HARDWARE);
    CHECK(reckon_ring_open(RING(.instruction_period = 1000000), &ring) == 0 &&
          reckon_counter_start(counter) == 0);
    spin(50000000);
    uint64_t instructions = value_of(counter);
    size_t samples = reckon_ring_drain(ring, records, 4096);
    CHECK(instructions >= 100000000 && samples <= instructions / 1000000 &&
          samples >= instructions / 1100000);
    return 0;
}
