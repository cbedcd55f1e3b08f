/* The running kernel's functions, from /proc/kallsyms. */
#pragma once

#include "object/symbol.h"

struct kernel_symbols {
    struct symbol_list functions; /* settled; empty when the kernel hides its addresses */
    char *text;                   /* holds the names */
};

/* `anchor` is NULL, or "ADDRESS NAME" of a symbol; unless that is still its address, there are no functions.
 */
struct kernel_symbols kernel_symbols_load(const char *anchor);
void kernel_symbols_clear(struct kernel_symbols *symbols);
