/*
 * The calling-context tree that a profile keeps. It stays small by closing its cheapest frames: they take
 * in the cost of all that they call, now and later, so that every frame's inclusive cost remains exact.
 */
#pragma once

#include "calls/pair_map.h"
#include "calls/pieces.h"
#include "calls/rows.h"

/* Frame 0 is above the roots. */
struct tree_frame {
    uint32_t parent, piece;
    uint32_t identity; /* tells it from its siblings */
    uint16_t depth;
    bool closed;
    bool running; /* set by the caller of tree_prune, which then leaves it open */
    uint64_t calls;
};

struct tree {
    ARRAY(struct tree_frame) frames;
    struct rows costs; /* the first column ranks frames */
    struct pair_map children;
};

void tree_init(struct tree *tree, size_t width);
void tree_clear(struct tree *tree);

/* The frame for entering `piece` from `parent`, which is `parent` itself if that is closed. */
uint32_t tree_enter(struct tree *tree, const struct pieces *pieces, uint32_t parent, uint32_t piece);

/* Does nothing while there are at most `limit` frames. Otherwise it halves and renumbers them. */
void tree_prune(struct tree *tree, size_t limit);

/* Appends the frames to the profile. */
void tree_save(const struct tree *tree, const struct pieces *pieces, const struct stream_results *results,
               struct row_converter converter);
