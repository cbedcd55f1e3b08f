/* Emits the code that writes a block's record to the stream. With the stream off, it emits nothing. */
#pragma once

#include "engine/code/builder.h"
#include "engine/runtime/stream_writer.h"

void recording_emit_before(struct builder *builder, const struct x86_instruction *instruction);
void recording_emit_after(struct builder *builder);
void recording_emit_commit(struct builder *builder);

/* These go around each instruction. */
static inline void recording_before(struct builder *builder, const struct x86_instruction *instruction)
{
    if (builder->stream)
        recording_emit_before(builder, instruction);
}

static inline void recording_after(struct builder *builder)
{
    if (builder->logged_after)
        recording_emit_after(builder);
}

/* Counts the block if that is still to do, and adds its record to the stream. */
static inline void recording_close_block(struct builder *builder)
{
    builder_count(builder);
    if (builder->stream)
        recording_emit_commit(builder);
}

static inline bool recording_is_full(const struct builder *builder)
{
    return builder->record_size > STREAM_MAX_RECORD - 256;
}
