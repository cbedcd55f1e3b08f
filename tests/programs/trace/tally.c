// Prints the instructions, loads and stores of functions, using the public reader. Names may repeat.
// build: gcc -O2
#include <inttypes.h>
#include <reckon/trace.h>

enum {
    SLOTS = 1 << 16
};

static struct tally {
    const char *function;
    uint64_t counts[RECKON_TRACE_MODIFY + 1];
} tallies[SLOTS];

static void print(const struct tally *tally)
{
    const uint64_t *counts = tally->counts;
    if (tally->function)
        printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " :%s\n", counts[RECKON_TRACE_INSTRUCTION],
               counts[RECKON_TRACE_LOAD] + counts[RECKON_TRACE_MODIFY],
               counts[RECKON_TRACE_STORE] + counts[RECKON_TRACE_MODIFY], tally->function);
}

int main(void)
{
    struct reckon_trace *trace = reckon_trace_open(stdin);
    for (const struct reckon_trace_record *record; (record = reckon_trace_next(trace));) {
        struct tally *tally = &tallies[(uintptr_t)record->function / 8 % SLOTS];
        if (tally->function != record->function) {
            print(tally);
            *tally = (struct tally){record->function, {0}};
        }
        tally->counts[record->kind] += record->kind != RECKON_TRACE_INSTRUCTION || !record->interrupted;
    }
    for (size_t i = 0; i < SLOTS; i++)
        print(&tallies[i]);
    enum reckon_trace_status status = reckon_trace_status(trace);
    fprintf(stderr, "the trace %s\n", reckon_trace_status_text(status));
    reckon_trace_close(trace);
    return status != RECKON_TRACE_COMPLETE;
}
