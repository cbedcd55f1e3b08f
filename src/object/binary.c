#include "object/binary.h"

#include "object/debug_file.h"

struct binary *binary_load(struct elf_file *file)
{
    if (!file)
        return NULL;
    struct binary *binary = g_new0(struct binary, 1);
    binary->file = file;
    binary->debug_info = debug_info_load(file, &binary->lacks_memory);
    bool complete = binary->debug_info && elf_file_section(file, ".symtab");
    g_autoptr(ElfFile) debug_file = complete ? NULL : debug_file_find(file);
    if (debug_file && !binary->debug_info)
        binary->debug_info = debug_info_load(debug_file, &binary->lacks_memory);
    binary->symbols = symbol_table_load(file, debug_file);
    return binary;
}

void binary_free(struct binary *binary)
{
    if (!binary)
        return;
    debug_info_free(binary->debug_info);
    symbol_table_clear(&binary->symbols);
    elf_file_free(binary->file);
    g_free(binary);
}
