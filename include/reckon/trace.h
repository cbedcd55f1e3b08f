/*
 * Reads the binary traces that `reckon trace` writes. Link with -lreckon-trace.
 *
 *     struct reckon_trace *trace = reckon_trace_open(stdin);
 *     const struct reckon_trace_record *record;
 *     while ((record = reckon_trace_next(trace)))
 *         ...
 *     if (reckon_trace_status(trace) != RECKON_TRACE_COMPLETE)
 *         fprintf(stderr, "the trace %s\n", reckon_trace_status_text(reckon_trace_status(trace)));
 *     reckon_trace_close(trace);
 */
#ifndef RECKON_TRACE_H
#define RECKON_TRACE_H

#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

enum reckon_trace_kind {
    RECKON_TRACE_INSTRUCTION,
    RECKON_TRACE_LOAD,
    RECKON_TRACE_STORE,
    RECKON_TRACE_MODIFY, /* a load and then a store */
};

/* An instruction, or an access by the instruction before it. Later versions may add fields at the end. */
struct reckon_trace_record {
    uint64_t address;
    uint32_t size;   /* in bytes */
    uint32_t kind;   /* an enum reckon_trace_kind */
    uint32_t thread; /* from 1, in the order in which threads begin; an exec begins a new one */
    int32_t pid, tid;

    /* The rest describes the instruction. The pointers hold until the trace is closed. */
    uint32_t interrupted; /* a signal came amid its repeats or lanes; it appears again if it is resumed */
    const uint8_t *code;
    const char *object;
    const char *function;    /* empty when it has no name */
    uint64_t object_address; /* the one that objdump shows */
};

enum reckon_trace_status {
    RECKON_TRACE_READING,
    RECKON_TRACE_COMPLETE,
    RECKON_TRACE_STOPPED_EARLY, /* sound, but its writer ran out of room */
    RECKON_TRACE_CUT_SHORT,
    RECKON_TRACE_DAMAGED,
    RECKON_TRACE_NOT_A_TRACE,
    RECKON_TRACE_TOO_NEW,
    RECKON_TRACE_READ_FAILED, /* errno says why */
    RECKON_TRACE_OUT_OF_MEMORY,
};

struct reckon_trace;

/* The file may be a pipe, and stays the caller's. Returns NULL only when memory runs out. */
struct reckon_trace *reckon_trace_open(FILE *file);
void reckon_trace_close(struct reckon_trace *trace);

/* The record holds until the next call. NULL at the end, or at a fault; all records before it are sound. */
const struct reckon_trace_record *reckon_trace_next(struct reckon_trace *trace);

enum reckon_trace_status reckon_trace_status(const struct reckon_trace *trace);

/* A phrase that follows the trace's name, such as "is cut short". */
const char *reckon_trace_status_text(enum reckon_trace_status status);

#ifdef __cplusplus
}
#endif

#endif
