#include "engine/kernel/timing.h"

#include "engine/code/cache.h"
#include "engine/runtime/report.h"
#include "engine/runtime/sys.h"
#include "x86/decode.h"

#include <time.h>

enum {
    /* A sample costs up to 20 microseconds in a virtual machine, so a thread that has many gets fewer. */
    SHORTEST_PERIOD_NS = 300000,
    LONGEST_PERIOD_NS = 2000000,
    PERIODS_IN_LIFE = 1024,
    /* A thread that has slept until this near its next sample takes it now. */
    SLACK_NS = 60000,
    SLOT_OPERATION_SIZE = 9,
    PREFIX_GS = 0x65, /* only the engine's instructions have it */
};

static uint64_t processor_time(void)
{
    struct timespec now = {0};
    sys(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The kernel's processor-time timers fire only on its tick, so this is a wall-clock one, checked on expiry.
 */
static void arm(const struct thread_timing *timing, uint64_t now)
{
    const struct itimerspec once = {.it_value.tv_nsec = (long)(timing->due - now)};
    sys(SYS_timer_settime, timing->timer, 0, &once, NULL);
}

static void begin_period(struct thread_timing *timing, uint64_t now)
{
    uint64_t mean = now / PERIODS_IN_LIFE;
    mean = mean < SHORTEST_PERIOD_NS ? SHORTEST_PERIOD_NS : smaller(mean, LONGEST_PERIOD_NS);
    /* Keeps the timer from beating with the program. */
    uint64_t jitter = (now * 0x9e3779b97f4a7c15U >> 32) % (mean / 2);
    timing->last = now;
    timing->due = now + mean - mean / 4 + jitter;
}

void timing_start(struct thread *thread)
{
    if (!arena_header->samples_time)
        return;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGBUS, .sigev_value.sival_ptr = thread};
    event._sigev_un._tid = thread_record(thread)->tid;
    thread->timing.running = sys(SYS_timer_create, CLOCK_MONOTONIC, &event, &thread->timing.timer) == 0;
    if (!thread->timing.running) {
        report(REPORT_NOTICE, "a thread could not get a timer, so its time was not sampled", 0);
        return;
    }
    uint64_t now = processor_time();
    begin_period(&thread->timing, now);
    arm(&thread->timing, now);
}

void timing_stop(struct thread *thread)
{
    if (thread->timing.running)
        sys(SYS_timer_delete, thread->timing.timer);
    thread->timing.running = false;
}

static bool follows_slot_operation(const uint8_t *host)
{
    const uint8_t *code = host - SLOT_OPERATION_SIZE;
    return code[0] == PREFIX_GS && (code[1] & 0xfb) == 0x48 && (code[3] & 0xc7) == 4 && code[4] == 0x25;
}

/*
 * The mark of the program's instruction that ends at an address inside the engine's own code, as a masked
 * load does, or the load of a jump's target. Such an instruction is the last of its mark.
 */
static const struct mark *mark_of_interrupted(uint64_t host_address)
{
    for (size_t length = 1; length <= X86_MAX_LENGTH; length++) {
        const struct mark *mark = cache_find_mark(host_address - length);
        if (!mark)
            continue;
        const uint8_t *code = cache_address(mark->host + mark->length);
        struct x86_instruction instruction;
        bool is_programs = code[0] != PREFIX_GS && x86_decode(code, length, &instruction) == X86_DECODED &&
                           instruction.length == length;
        return is_programs ? mark : NULL;
    }
    return NULL;
}

/*
 * An interrupt is taken once the oldest instruction has retired, so the time belongs to the one before
 * the address: that is the skid. After a jump that one is unknown, and its target takes the blame.
 */
static struct time_sample blame_translated(uint64_t host_address)
{
    const struct fragment *fragment = cache_fragment_at(host_address);
    const struct mark *mark = cache_find_mark(host_address);
    uint32_t host = (uint32_t)(host_address - ZONE_CODE);
    struct time_sample sample = {.fragment = fragment->source->first_counter, .blame = BLAME_AT};
    if (host == fragment->entry)
        return sample;
    if (!mark) {
        mark = mark_of_interrupted(host_address);
        sample.offset = mark ? mark->offset + mark->length : 0;
        return mark ? sample : (struct time_sample){0};
    }
    sample.offset = (uint16_t)(mark->offset + host - mark->host);
    if (mark->flags & MARK_REPEATING)
        return sample;
    bool after_engine = !sample.offset || (host == mark->host && follows_slot_operation(cache_address(host)));
    sample.blame = after_engine ? BLAME_ENGINE : BLAME_BEFORE;
    return sample;
}

static struct time_sample blame(const struct thread *thread, uint64_t host_address)
{
    if (host_address >= (uint64_t)cache_address(cache_fragment(1)->entry) && host_address < ZONE_STUBS)
        return blame_translated(host_address);
    if (!thread->timing.in_call)
        return (struct time_sample){0};
    const struct journal_fragment *source = cache_fragment(cache_exit(thread->exit)->link)->source;
    return (struct time_sample){source->first_counter, source->size, BLAME_BEFORE, 0};
}

bool timing_absorb_signal(struct thread *thread, const siginfo_t *info, uint64_t host_address)
{
    struct thread_timing *timing = &thread->timing;
    if (info->si_signo != SIGBUS || info->si_code != SI_TIMER || info->si_value.sival_ptr != thread)
        return false;
    uint64_t now = processor_time();
    if (now + SLACK_NS >= timing->due) {
        struct time_ring *ring = (struct time_ring *)((char *)thread_record(thread) + TIME_RING_OFFSET);
        struct time_sample sample = thread->next ? blame(thread, host_address) : (struct time_sample){0};
        sample.nanoseconds = (uint32_t)smaller(now - timing->last, UINT32_MAX);
        ring->samples[ring->written % TIME_RING_SAMPLES] = sample;
        ring->written++;
        begin_period(timing, now);
    }
    arm(timing, now);
    return true;
}

uint64_t timing_signal_set(const struct thread *thread)
{
    return thread->timing.running ? 1ULL << (SIGBUS - 1) : 0;
}

long timing_shielded_call(struct thread *thread, long (*call)(struct thread *, long, const uint64_t[6]),
                          long number, const uint64_t arguments[6])
{
    uint64_t set = timing_signal_set(thread);
    if (!set)
        return call(thread, number, arguments);
    sys(SYS_rt_sigprocmask, SIG_BLOCK, &set, NULL, sizeof set);
    long result = call(thread, number, arguments);
    /* A sample that fell due meanwhile arrives here, and is the call's. */
    thread->timing.in_call = true;
    sys(SYS_rt_sigprocmask, SIG_UNBLOCK, &set, NULL, sizeof set);
    thread->timing.in_call = false;
    return result;
}
