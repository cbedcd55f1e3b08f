#include "object/dwarf_image.h"

#include "base/memory.h"

#include <libdeflate.h>
#include <string.h>
#include <zstd.h>

enum {
    STORED_PLAIN,
    STORED_ZLIB = ELFCOMPRESS_ZLIB,
    STORED_ZSTD = 2,
};

/* Neither compressor does better than this on real data; it bounds what a false size can claim. */
enum {
    MAX_COMPRESSION_RATIO = 1 << 15
};

/* The image's string table, and the list of the sections to copy. */
static const char names[] = "\0.debug_info\0.debug_abbrev\0.debug_line\0.debug_line_str\0.debug_str\0"
                            ".debug_str_offsets\0.debug_addr\0.debug_ranges\0.debug_rnglists";
enum {
    SECTION_COUNT = 9
};

struct image_start {
    Elf64_Ehdr header;
    Elf64_Shdr null, names, sections[SECTION_COUNT];
    char name_bytes[sizeof names];
};

struct stored_section {
    uint32_t method;
    uint64_t offset, stored_size, size;
};

static struct stored_section after_header(const GElf_Shdr *header, size_t skip, uint32_t method,
                                          uint64_t size)
{
    if (header->sh_size <= skip || size / MAX_COMPRESSION_RATIO > header->sh_size)
        return (struct stored_section){0};
    return (struct stored_section){method, header->sh_offset + skip, header->sh_size - skip, size};
}

/* Has size zero when the section is absent. */
static struct stored_section locate(const struct elf_file *file, const char *name)
{
    g_autofree char *old_name = g_strconcat(".z", name + 1, NULL);
    const struct elf_section *old = elf_file_section(file, old_name);
    const struct elf_section *section = old ? old : elf_file_section(file, name);
    if (!section)
        return (struct stored_section){0};
    const GElf_Shdr *header = &section->header;
    if (!old && !(header->sh_flags & SHF_COMPRESSED))
        return after_header(header, 0, STORED_PLAIN, header->sh_size);

    union {
        Elf32_Chdr narrow;
        Elf64_Chdr wide;
        struct __attribute__((packed)) {
            char magic[4];
            uint64_t big_endian_size;
        } old;
    } start = {.wide = {0}};
    elf_file_read(file, header->sh_offset, &start, sizeof start);
    if (old)
        return after_header(header, sizeof start.old, STORED_ZLIB,
                            GUINT64_FROM_BE(start.old.big_endian_size));
    if (elf_file_pointer_size(file) == 4)
        return after_header(header, sizeof start.narrow, start.narrow.ch_type, start.narrow.ch_size);
    return after_header(header, sizeof start.wide, start.wide.ch_type, start.wide.ch_size);
}

static bool extract(const struct elf_file *file, struct stored_section section, uint8_t *bytes,
                    bool *lacks_memory)
{
    if (section.method == STORED_PLAIN)
        return elf_file_read(file, section.offset, bytes, section.size) == section.size;
    g_autofree uint8_t *stored = memory_try_allocate(section.stored_size, 1);
    *lacks_memory |= !stored;
    if (!stored || elf_file_read(file, section.offset, stored, section.stored_size) != section.stored_size)
        return false;
    if (section.method == STORED_ZSTD)
        return ZSTD_decompress(bytes, section.size, stored, section.stored_size) == section.size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool inflated = inflater && section.method == STORED_ZLIB &&
                    libdeflate_zlib_decompress(inflater, stored, section.stored_size, bytes, section.size,
                                               NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return inflated;
}

static struct image_start empty_image(const struct elf_file *file)
{
    struct image_start start = {
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_EXEC,
                   .e_machine = file->header.e_machine,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(struct image_start, null),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = SECTION_COUNT + 2,
                   .e_shstrndx = 1},
        .names = {.sh_type = SHT_STRTAB,
                  .sh_offset = offsetof(struct image_start, name_bytes),
                  .sh_size = sizeof names},
    };
    memcpy(start.name_bytes, names, sizeof names);
    return start;
}

struct dwarf_image dwarf_image_load(const struct elf_file *file, bool *lacks_memory)
{
    struct image_start start = empty_image(file);
    struct stored_section stored[SECTION_COUNT];
    size_t size = sizeof start;
    const char *name = names + 1;
    for (size_t i = 0; i < SECTION_COUNT; i++, name += strlen(name) + 1) {
        stored[i] = locate(file, name);
        start.sections[i] = (Elf64_Shdr){.sh_name = (Elf64_Word)(name - names),
                                         .sh_type = stored[i].size ? SHT_PROGBITS : SHT_NOBITS,
                                         .sh_offset = size,
                                         .sh_size = stored[i].size};
        size += stored[i].size + 1; /* a NUL ends any string that damage left open */
    }
    struct dwarf_image image = {.bytes = stored[0].size ? memory_try_allocate(size, 1) : NULL};
    *lacks_memory |= stored[0].size && !image.bytes;
    bool complete = image.bytes;
    for (size_t i = 0; complete && i < SECTION_COUNT; i++)
        complete = extract(file, stored[i], image.bytes + start.sections[i].sh_offset, lacks_memory);
    if (complete) {
        memcpy(image.bytes, &start, sizeof start);
        image.elf = elf_memory((char *)image.bytes, size);
        image.dwarf = image.elf ? dwarf_begin_elf(image.elf, DWARF_C_READ, NULL) : NULL;
    }
    if (!image.dwarf)
        dwarf_image_clear(&image);
    return image;
}

void dwarf_image_clear(struct dwarf_image *image)
{
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    g_free(image->bytes);
    *image = (struct dwarf_image){0};
}
