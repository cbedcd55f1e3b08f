#include "resolve/kernel.h"

#include "object/kernel_symbols.h"
#include "resolve/extents.h"

#include <sys/utsname.h>

static struct extent find_symbol(const void *context, uint64_t address)
{
    const struct symbol *symbol = symbol_list_next(context, address);
    return symbol ? (struct extent){symbol->address, symbol->size, symbol} : (struct extent){0};
}

void kernel_resolve(struct part *part)
{
    struct utsname running;
    struct kernel_symbols symbols = {0};
    if (uname(&running) == 0 && g_strcmp0(profile_fact(part->profile, "kernel"), running.release) == 0)
        symbols = kernel_symbols_load(profile_fact(part->profile, "kernel-anchor"));
    if (!symbols.functions.all.count)
        profile_add_notice(part->result,
                           "kernel functions have no names: they come from /proc/kallsyms, which "
                           "hides its addresses (kernel.kptr_restrict) or is of another boot");
    struct extents extents = extents_find(part, NULL, find_symbol, &symbols.functions);
    for (size_t i = 0; i < extents.all.count; i++) {
        struct extent extent = extents.all.items[i];
        struct symbol unnamed = {.address = extent.address};
        g_autofree char *name = symbol_display_name(extent.known ? extent.known : &unnamed);
        part_add_function(
            part, (struct profile_function){.name = name, .address = extent.address, .size = extent.size},
            &(struct code_origin){0});
    }
    g_free(extents.all.items);
    kernel_symbols_clear(&symbols);
}
