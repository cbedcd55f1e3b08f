/*
 * libreckon: a thread counts, samples and reacts to its own performance.
 *
 * A function that returns int gives 0 or a negative errno value, and on failure leaves a sentence for
 * reckon_error_message. An options structure starts with its size; zero is every other field's default.
 * Counters and rings belong to the thread that opened them. A forked child may only close what it inherits.
 */
#ifndef RECKON_RECKON_H
#define RECKON_RECKON_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Lazy binding would be counted as part of the first measurement. */
#if defined(__GNUC__) && !defined(__clang__)
#define RECKON_API __attribute__((noplt))
#else
#define RECKON_API
#endif

/* Why this thread's last failed call failed. It lasts until the next failure. */
RECKON_API const char *reckon_error_message(void);

/* Events */

enum reckon_source {
    RECKON_SOURCE_HARDWARE = 1,
    RECKON_SOURCE_KERNEL,
    RECKON_SOURCE_EXACT,
    RECKON_SOURCE_SIMULATED
};

/* The built-in names, from index 0; NULL after the last. */
RECKON_API const char *reckon_event_name(size_t index);

/* Succeeds if the event can be counted here. `source` may be NULL. */
RECKON_API int reckon_event_probe(const char *event, enum reckon_source *source);

/* Counters */

struct reckon_counter;

struct reckon_counter_options {
    size_t size;
    /* Runs on the counter's thread, usually in a signal handler. It must not close the counter. */
    void (*callback)(struct reckon_counter *counter, void *context);
    void *context;
    size_t pollable; /* nonzero for reckon_counter_descriptor */
    uint64_t budget; /* react when the count exceeds this, once until the next reset */
};

/* The counter is stopped and at zero. `options` may be NULL. */
RECKON_API int reckon_counter_open(const char *event, const struct reckon_counter_options *options,
                                   struct reckon_counter **counter);
RECKON_API int reckon_counter_start(struct reckon_counter *counter);
RECKON_API int reckon_counter_stop(struct reckon_counter *counter);
RECKON_API int reckon_counter_reset(struct reckon_counter *counter);
RECKON_API int reckon_counter_read(struct reckon_counter *counter, uint64_t *value);
RECKON_API enum reckon_source reckon_counter_source(const struct reckon_counter *counter);

/* An eventfd that the counter owns, or a negative errno value. Read its 8 bytes to clear it. */
RECKON_API int reckon_counter_descriptor(const struct reckon_counter *counter);

/* Another thread may close it only after its own has ended. Accepts NULL. */
RECKON_API int reckon_counter_close(struct reckon_counter *counter);

/* Rings */

enum reckon_record_kind {
    RECKON_RECORD_VALUE = 1,
    RECKON_RECORD_INSTRUCTIONS = 2,
    RECKON_RECORD_BRANCHES = 3,
    RECKON_RECORD_CACHE_MISSES = 4,
    RECKON_RECORD_CYCLES = 5,
    RECKON_RECORD_CLOCK = 6,
    RECKON_RECORD_INSERTED = 255
};

/* In the flags of a branch sample from the engine, whose data2 is where the branch led. */
#define RECKON_BRANCH_TAKEN 0x8000

/* The record of AMD's Lightweight Profiling. */
struct reckon_record {
    uint8_t kind;
    uint8_t core; /* with RECKON_RING_TIMESTAMPS */
    uint16_t flags;
    uint32_t data1;
    uint64_t address; /* the sampled instruction, or the one to which the recording call returns */
    uint64_t data2;
    uint64_t timestamp; /* the time-stamp counter, with RECKON_RING_TIMESTAMPS */
};

enum reckon_ring_flag {
    RECKON_RING_OVERWRITE = 1,    /* a full ring loses its oldest record instead of the new one */
    RECKON_RING_TIMESTAMPS = 2,   /* fill in `timestamp` and `core` */
    RECKON_RING_POLLABLE = 4,     /* for reckon_ring_descriptor */
    RECKON_RING_INVERT_FILTER = 8 /* keep the samples outside the filter */
};

struct reckon_ring;

struct reckon_ring_options {
    size_t size;
    /* Runs on the ring's thread, perhaps in a signal handler. It may drain the ring, but not close it. */
    void (*callback)(struct reckon_ring *ring, void *context);
    void *context;
    size_t capacity;    /* in records, a power of two; 4096 by default */
    uint32_t threshold; /* react when this many records wait, once until the next drain */
    uint32_t flags;

    /* One record for every so many. */
    uint64_t value_period; /* calls of reckon_sample_value */
    uint64_t instruction_period;
    uint64_t branch_period;
    uint64_t cache_miss_period; /* loads that miss the first-level cache */
    uint64_t cycle_period;
    uint64_t clock_period; /* nanoseconds that the thread runs; at least 10,000 */
    uint64_t random_bits;  /* each period is one of the 2^random_bits values around it */

    /* Keeps only the samples from these addresses, inclusive. Values and insertions are never filtered. */
    uint64_t filter_first, filter_last;
};

/* Gives the calling thread its one ring, and starts sampling. `options` may be NULL. */
RECKON_API int reckon_ring_open(const struct reckon_ring_options *options, struct reckon_ring **ring);

/*
 * These two are async-signal-safe and leave no message. They fail with -ENOBUFS when the record was
 * missed, and an insertion with -ENOENT when the thread has no ring. Only a reaction enters the kernel.
 */
RECKON_API int reckon_insert(uint64_t data2, uint32_t data1, uint16_t flags);
RECKON_API int reckon_sample_value(uint64_t data2, uint32_t data1, uint16_t flags);

/* Moves out the oldest records and returns their number. Any thread may drain, but one at a time. */
RECKON_API size_t reckon_ring_drain(struct reckon_ring *ring, struct reckon_record *records, size_t capacity);

/* How many records were refused or overwritten. Call it where you drain. */
RECKON_API uint64_t reckon_ring_missed(const struct reckon_ring *ring);

/* An eventfd that the ring owns, or a negative errno value. Read its 8 bytes, then drain. */
RECKON_API int reckon_ring_descriptor(const struct reckon_ring *ring);

/* A ring outlives its thread, after which any thread may close it. Accepts NULL. */
RECKON_API int reckon_ring_close(struct reckon_ring *ring);

/* Regions */

/* They nest, do nothing unless something collects them, and are not async-signal-safe. */
RECKON_API void reckon_region_enter(const char *name);
RECKON_API void reckon_region_leave(void);

/* Profiles that the program writes itself */

struct reckon_profile;

struct reckon_profile_options {
    size_t size;
    const char *events; /* what regions count, separated by commas; "task-clock" by default */
};

/* Starts to collect the regions of all threads. A process has one at a time. `options` may be NULL. */
RECKON_API int reckon_profile_open(const struct reckon_profile_options *options,
                                   struct reckon_profile **profile);

/* Adds records drained from `ring`, each of which stands for one of its periods. */
RECKON_API int reckon_profile_add_records(struct reckon_profile *profile, const struct reckon_ring *ring,
                                          const struct reckon_record *records, size_t count);

/* Writes all that was collected so far, for `reckon report`. */
RECKON_API int reckon_profile_write(struct reckon_profile *profile, const char *path);

/* Accepts NULL. */
RECKON_API void reckon_profile_close(struct reckon_profile *profile);

#ifdef __cplusplus
}
#endif

#endif
