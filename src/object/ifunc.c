/* A resolver takes each version's address with `lea VERSION(%rip), %REG`. */
#include "object/ifunc.h"

#include <string.h>

enum {
    LEA_SIZE = 7,
    LONGEST_RESOLVER = 1024,
};

static bool is_relative_lea(const uint8_t *code)
{
    return (code[0] & 0xfb) == 0x48 && code[1] == 0x8d && (code[2] & 0xc7) == 0x05;
}

static void name_version(struct symbol_list *functions, uint64_t address, const char *name)
{
    const struct symbol *found = symbol_list_find(functions, address);
    if (!found || found->address != address || found->kind != SYMBOL_UNNAMED)
        return;
    struct symbol *version = &functions->all.items[found - functions->all.items];
    if (!version->name || strcmp(name, version->name) < 0) /* memcpy and memmove share theirs */
        version->name = name;
}

void ifunc_name_versions(const struct elf_file *file, struct symbol_list *functions)
{
    for (size_t i = 0; file->header.e_machine == EM_X86_64 && i < functions->all.count; i++) {
        const struct symbol *resolver = &functions->all.items[i];
        if (resolver->kind != SYMBOL_RESOLVER)
            continue;
        uint8_t code[LONGEST_RESOLVER];
        size_t size =
            elf_file_read_at_address(file, resolver->address, code, MIN(resolver->size, sizeof code));
        for (size_t end = LEA_SIZE; end <= size; end++) {
            int32_t displacement;
            memcpy(&displacement, code + end - sizeof displacement, sizeof displacement);
            if (is_relative_lea(code + end - LEA_SIZE))
                name_version(functions, resolver->address + end + (uint64_t)displacement, resolver->name);
        }
    }
}
