#include "object/kernel_symbols.h"

#include <stdlib.h>
#include <string.h>

/* No sizes are listed. This keeps the last function of a module from claiming what lies beyond it. */
enum {
    MAX_FUNCTION_SIZE = 1 << 17
};

/* A line is "ADDRESS TYPE NAME", and for a module then a tab and "[MODULE]". */
static bool parse_line(char *line, struct symbol *symbol)
{
    char *rest = NULL;
    uint64_t address = strtoull(line, &rest, 16);
    if (!address || strlen(rest) <= strlen(" T ") || !strchr("TtWw", rest[1]))
        return false;
    char *name = rest + strlen(" T ");
    name[strcspn(name, "\t")] = '\0';
    *symbol = (struct symbol){.address = address,
                              .size = MIN(MAX_FUNCTION_SIZE, UINT64_MAX - address),
                              .name = name,
                              .kind = SYMBOL_FUNCTION,
                              .obscurity = (uint8_t)strspn(name, "_"),
                              .open_ended = true};
    return true;
}

struct kernel_symbols kernel_symbols_load(const char *anchor)
{
    struct kernel_symbols symbols = {0};
    if (!g_file_get_contents("/proc/kallsyms", &symbols.text, NULL, NULL))
        return symbols;
    char *anchor_name = NULL;
    uint64_t anchor_address = anchor ? strtoull(anchor, &anchor_name, 16) : 0;
    bool anchored = !anchor;
    for (char *rest = symbols.text, *line = NULL; (line = strsep(&rest, "\n"));) {
        struct symbol symbol;
        if (!parse_line(line, &symbol))
            continue;
        if (anchor && symbol.address == anchor_address && *anchor_name)
            anchored |= g_str_equal(symbol.name, anchor_name + 1);
        ARRAY_PUSH(symbols.functions.all, symbol);
    }
    if (!anchored)
        symbols.functions.all.count = 0;
    symbol_list_settle(&symbols.functions);
    return symbols;
}

void kernel_symbols_clear(struct kernel_symbols *symbols)
{
    g_free(symbols->functions.all.items);
    g_free(symbols->text);
}
