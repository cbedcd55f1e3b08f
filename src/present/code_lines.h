/* The body of an annotation: a line of titles, then instructions with source and loops between them. */
#pragma once

#include "present/annotate.h"

/* Shows these steps, which ascend, with shares of `whole` and the brackets of `root` (see margin.h). */
void code_lines_put(struct page *page, const struct annotate_view *view, const uint32_t *steps, size_t count,
                    uint32_t root, uint64_t whole);

/* ": 7 entries × 300 trips", or nothing when they are unknown. */
void put_loop_counts(struct page *page, enum style style, const struct loop *loop);
