#include "object/go_table.h"

#include <string.h>

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1

struct go_header {
    uint32_t magic;
    uint8_t padding[2], instruction_size, pointer_size;
    uint64_t function_count, file_count, text_start;
    uint64_t names, units, files, values, index; /* offsets of tables */
};

/* The index has one more entry than there are functions, which ends the last. */
struct go_index_entry {
    uint32_t start;  /* from text_start */
    uint32_t record; /* from the index; its second word is the offset of the name */
};

static const char *function_name(const Elf_Data *data, const struct go_header *header, uint32_t record)
{
    const char *bytes = data->d_buf;
    uint32_t words[2];
    if (header->index + record + sizeof words > data->d_size)
        return NULL;
    memcpy(words, bytes + header->index + record, sizeof words);
    uint64_t name = header->names + words[1];
    return name < data->d_size && memchr(bytes + name, 0, data->d_size - name) ? bytes + name : NULL;
}

void go_table_add_functions(const struct elf_file *file, struct symbol_list *functions)
{
    const struct elf_section *section = elf_file_section(file, ".gopclntab");
    if (!section)
        section = elf_file_section(file, ".data.rel.ro.gopclntab");
    const Elf_Data *data = section ? elf_rawdata(section->handle, NULL) : NULL;
    struct go_header header;
    if (!data || data->d_size < sizeof header)
        return;
    memcpy(&header, data->d_buf, sizeof header);
    if ((header.magic != MAGIC_GO_1_18 && header.magic != MAGIC_GO_1_20) || header.pointer_size != 8 ||
        !header.text_start || header.names > data->d_size || header.index > data->d_size ||
        header.function_count >= (data->d_size - header.index) / sizeof(struct go_index_entry))
        return;
    for (size_t i = 0; i < header.function_count; i++) {
        struct go_index_entry entries[2];
        memcpy(entries, (const char *)data->d_buf + header.index + i * sizeof *entries, sizeof entries);
        const char *name = function_name(data, &header, entries[0].record);
        if (name && entries[0].start < entries[1].start)
            ARRAY_PUSH(functions->all,
                       (struct symbol){header.text_start + entries[0].start,
                                       entries[1].start - entries[0].start, name, .kind = SYMBOL_FUNCTION});
    }
}
