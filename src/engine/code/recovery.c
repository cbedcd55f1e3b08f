#include "engine/code/recovery.h"

#include "engine/code/emit.h"
#include "engine/code/variable_work.h"
#include "engine/runtime/journal_writer.h"
#include "engine/runtime/lock.h"
#include "engine/runtime/map.h"

const uint8_t context_index[X86_REGISTER_COUNT] = {
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

static struct map stop_counters = {.home = ZONE_TABLE(ZONE_STOP_MAP)};

static unsigned guest_offset(const struct mark *mark, uint64_t host_address)
{
    return mark->offset + (unsigned)(host_address - ZONE_CODE - mark->host);
}

bool recovery_find_pc(uint64_t host_address, uint64_t *pc)
{
    const struct mark *mark = cache_find_mark(host_address);
    if (mark)
        *pc = cache_fragment_at(host_address)->source->address + guest_offset(mark, host_address);
    return mark;
}

void recovery_capture(struct thread *thread, const greg_t *context)
{
    uint64_t host_address = (uint64_t)context[REG_RIP];
    const struct mark *mark = cache_find_mark(host_address);
    const struct fragment *fragment = cache_fragment_at(host_address);
    for (unsigned reg = 0; reg < X86_REGISTER_COUNT; reg++) {
        bool is_saved = (reg == X86_R11 && (mark->flags & MARK_R11_SAVED)) ||
                        (reg == X86_RCX && (mark->flags & MARK_RCX_SAVED));
        bool is_spilled = (reg == X86_RSI && (mark->flags & MARK_RSI_SPILLED)) ||
                          (reg == X86_RDI && (mark->flags & MARK_RDI_SPILLED));
        if (!is_saved)
            thread->registers[reg] = is_spilled ? thread->spill : (uint64_t)context[context_index[reg]];
    }
    thread->flags = (uint64_t)context[REG_EFL];
    thread->transfer = (uint64_t)context[REG_R11];
    thread->stop.fragment = cache_fragment_number(fragment);
    thread->stop.offset = (uint16_t)guest_offset(mark, host_address);
    thread->stop.mark_flags = mark->flags;
    thread->pc = fragment->source->address + thread->stop.offset;
}

void recovery_undo_last(struct thread *thread, const struct fragment *fragment, uint64_t pc)
{
    thread->pc = pc;
    thread->stop.fragment = cache_fragment_number(fragment);
    thread->stop.offset = (uint16_t)(pc - fragment->source->address);
    thread->stop.mark_flags = MARK_COUNTED;
}

static uint32_t stop_counter(const struct journal_fragment *source, unsigned offset)
{
    uint64_t key = (uint64_t)source->first_counter << MAP_NEIGHBOUR_BITS | offset << 1;
    uint32_t counter = map_get(&stop_counters, key);
    if (counter)
        return counter;
    struct journal_stop *stop = journal_append(JOURNAL_STOP, sizeof *stop);
    stop->counter = thread_add_counters(1);
    stop->fragment = source->first_counter;
    stop->offset = offset;
    journal_publish();
    map_set(&stop_counters, key, stop->counter);
    return stop->counter;
}

void recovery_settle_counts(struct thread *thread)
{
    const struct journal_fragment *source = cache_fragment(thread->stop.fragment)->source;
    unsigned offset = thread->stop.offset;
    unsigned flags = thread->stop.mark_flags;
    thread->stop.fragment = 0;

    uint32_t block_counter = source->first_counter;
    uint32_t next_counter = block_counter + 1;
    struct x86_instruction instruction;
    for (unsigned at = 0; at < source->size; at += instruction.length) {
        x86_decode(source->code + at, source->size - at, &instruction);
        if (at == offset)
            break;
        next_counter += journal_has_own_counter(&instruction);
        if (x86_is_conditional(&instruction))
            block_counter = next_counter++;
    }
    if (flags & MARK_REPEATING)
        *thread_counter(thread, next_counter) = thread->transfer - thread->registers[X86_RCX];
    if (flags & MARK_GATHERING)
        *thread_counter(thread, next_counter) += variable_work_lanes_done(&instruction, thread->lane_mask);

    if (!(flags & MARK_COUNTED)) {
        if (offset == 0)
            return;
        ++*thread_counter(thread, block_counter);
    }
    if (offset == source->size)
        return;
    engine_lock();
    ++*thread_counter(thread, stop_counter(source, offset));
    engine_unlock();
}
