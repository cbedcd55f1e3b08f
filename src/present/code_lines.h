/* The body of an annotation: a line of titles, then instructions with source and loops between them. */
#pragma once

#include "present/annotate.h"

/* Shows these steps, which ascend, and the brackets of `root` as margin_lay_out takes it. */
void code_lines_put(struct page *page, const struct annotate_view *view, const uint32_t *steps, size_t count,
                    uint32_t root);
