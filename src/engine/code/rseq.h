/*
 * Restartable sequences. The kernel aborts one only when it finds the thread inside the range that the
 * armed descriptor names, so a critical section is translated in one piece with a descriptor of its own.
 * Sections are found through the instruction that takes their descriptor's address. Needs the engine's lock.
 */
#pragma once

#include "engine/code/builder.h"

extern uint32_t rseq_section_count;

bool rseq_find_start(uint64_t address);
bool rseq_examine_reference(const struct x86_instruction *instruction, const uint8_t *bytes, uint64_t pc);

static inline bool rseq_starts_at(uint64_t address)
{
    return rseq_section_count && rseq_find_start(address);
}

/* True when the instruction names a descriptor. */
static inline bool rseq_notice_descriptor(const struct x86_instruction *instruction, const uint8_t *bytes,
                                          uint64_t pc)
{
    return (instruction->form->immediate_size >= 4 ||
            (instruction->rip_relative && instruction->opcode == OPCODE_LEA)) &&
           rseq_examine_reference(instruction, bytes, pc);
}

bool rseq_overlaps(uint64_t address, size_t size);

/* Forgets the sections in a range that is being unmapped. */
void rseq_forget(uint64_t start, uint64_t end);

/*
 * Translates the section that starts at the builder's address, and finishes the builder. Returns false,
 * with nothing emitted, when the section is not of a shape that the kernel could restart.
 */
bool rseq_emit_section(struct builder *builder, size_t available);
