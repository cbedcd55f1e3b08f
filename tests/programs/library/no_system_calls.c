// Between its two calls of getppid it inserts, samples values, drains, and enters regions that nothing collects.
#include "library/library.h"

int main(void)
{
    struct reckon_ring *ring;
    struct reckon_record records[16];
    size_t drained = 0;
    CHECK(reckon_ring_open(RING(.value_period = 2, .flags = RECKON_RING_TIMESTAMPS), &ring) == 0);
    reckon_region_leave();
    getppid();
    for (int i = 0; i < 10000; i++) {
        reckon_region_enter("nothing");
        reckon_insert(1, 2, 3);
        reckon_sample_value(1, 2, 3);
        drained += reckon_ring_drain(ring, records, 16);
        reckon_region_leave();
    }
    getppid();
    return drained != 15000;
}
