/* A thread samples the length of its searches, and switches to bisection once they prove long. */
#include <reckon/reckon.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    KEYS = 1000,
    BATCH = 16,
    LONG_SEARCH = 50
};

static int keys[KEYS];

static void reconsider(struct reckon_ring *ring, void *bisects)
{
    struct reckon_record records[BATCH];
    size_t count = reckon_ring_drain(ring, records, BATCH);
    size_t steps = 0;
    for (size_t i = 0; i < count; i++)
        steps += records[i].data1;
    if (steps > count * LONG_SEARCH)
        *(bool *)bisects = true;
}

static int search(int key, bool bisects)
{
    int low = 0;
    uint32_t steps = 0;
    for (int high = KEYS; low < high; steps++) {
        int probe = bisects ? (low + high) / 2 : low;
        if (keys[probe] < key)
            low = probe + 1;
        else
            high = probe;
    }
    reckon_sample_value((uint64_t)key, steps, 0);
    return low;
}

int main(void)
{
    bool bisects = false;
    struct reckon_ring *ring;
    struct reckon_ring_options options = {.size = sizeof options,
                                          .value_period = 10,
                                          .threshold = BATCH,
                                          .callback = reconsider,
                                          .context = &bisects};
    if (reckon_ring_open(&options, &ring) != 0) {
        fprintf(stderr, "%s\n", reckon_error_message());
        return 1;
    }
    for (int i = 0; i < KEYS; i++)
        keys[i] = 2 * i;
    int searches = 0;
    for (; searches < KEYS && !bisects; searches++)
        search(searches, bisects);
    printf("switched to bisection after %d searches\n", searches);
    return reckon_ring_close(ring);
}
