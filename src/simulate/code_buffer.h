/*
 * Memory for generated code, and the routines that lead into it, out of it, and from it into C.
 *
 * Generated code keeps the thread in rbx, the record in rbp and its block's number in ecx; the core's
 * clock in r12 and its histories in r13 to r15; and the buffer's start, the thread's entries, their count
 * and its limit in r8 to r11. rax, rdx, rsi and rdi are free.
 */
#pragma once

#include "simulate/thread.h"

#define IN_THREAD(field) ((uint32_t)offsetof(struct simulated_thread, field))

/* Each takes a step in rsi, and keeps all but the free registers. */
enum helper {
    HELPER_FETCH,  /* the instruction's address in rax, and its length in rdi */
    HELPER_ACCESS, /* the address in rax, less that of the directory entry at offset rdx; kind << 16 | size in
                      rdi */
    HELPER_TAKEN,  /* the branch's address in rax */
    HELPER_FELL,   /* likewise */
    HELPER_INDIRECT,  /* likewise, and the target in rdx */
    HELPER_IRREGULAR, /* the plan in rax, and the record in rdx */
    HELPER_COUNT
};

struct code_buffer {
    uint8_t *start;      /* the way out, so that an entry of zero leaves */
    uint8_t *hot, *cold; /* where the next code goes: the usual path, and the rest */
    const uint8_t *helpers[HELPER_COUNT];
    /* Runs from a record whose block has an entry, and returns the first that it did not run. */
    const uint8_t *(*enter)(struct simulated_thread *thread, const uint8_t *record);
};

/* `start` stays NULL where the system allows no generated code. */
void code_buffer_init(struct code_buffer *buffer);
void code_buffer_clear(struct code_buffer *buffer);

/* Whether any block's code would fit. */
bool code_buffer_has_room(const struct code_buffer *buffer);
