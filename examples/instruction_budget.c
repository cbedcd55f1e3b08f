/* A unit test of cost. Under `reckon stat --exact` it is exact, and needs no hardware counter. */
#include <inttypes.h>
#include <reckon/reckon.h>
#include <stdio.h>

enum {
    BUDGET = 5000,
    SKIPPED = 77
};

static unsigned checksum(const volatile unsigned char *bytes, size_t size)
{
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * 31 + bytes[i];
    return sum;
}

int main(void)
{
    static unsigned char packet[256];
    struct reckon_counter *counter;
    if (reckon_counter_open("instructions", NULL, &counter) != 0) {
        fprintf(stderr, "%s\n", reckon_error_message());
        return SKIPPED;
    }
    reckon_counter_start(counter);
    unsigned sum = checksum(packet, sizeof packet);
    reckon_counter_stop(counter);

    uint64_t instructions;
    int error = reckon_counter_read(counter, &instructions);
    reckon_counter_close(counter);
    printf("checksum %u took %" PRIu64 " of %d instructions\n", sum, instructions, BUDGET);
    return error || instructions > BUDGET;
}
