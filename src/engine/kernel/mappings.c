#include "engine/kernel/mappings.h"

#include "engine/code/guest_memory.h"
#include "engine/runtime/descriptors.h"
#include "engine/runtime/journal_writer.h"
#include "engine/runtime/report.h"
#include "engine/runtime/sys.h"
#include "engine/runtime/zone.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

static INHERITED struct space space = TABLE_SPACE(ZONE_MAPPINGS);
static const struct journal_mapping **const mappings =
    (const struct journal_mapping **)ZONE_TABLE(ZONE_MAPPINGS);
static INHERITED uint32_t last_number;

/* A library that is loaded again at its old address keeps its number, and so its translations. */
static uint32_t add(const struct journal_mapping *mapping, const char *data, size_t size)
{
    for (uint32_t number = last_number; number > 0; number--) {
        const struct journal_mapping *old = mappings[number];
        if (old->bias == mapping->bias && old->inode == mapping->inode && old->device == mapping->device &&
            old->modified_ns == mapping->modified_ns && old->size == mapping->size)
            return number;
    }
    const struct journal_mapping *added = journal_add_mapping(mapping, data, size, &last_number);
    space_ensure(&space, (last_number + 1) * sizeof added);
    mappings[last_number] = added;
    return last_number;
}

static bool is_elf(int descriptor)
{
    char magic[SELFMAG] = "";
    sys(SYS_pread64, descriptor, magic, sizeof magic, 0);
    return memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* Nobody expects an ELF file that they opened for reading to change under its mapping. */
static void judge_changes(struct region *region, int descriptor)
{
    bool is_code = is_elf(descriptor);
    bool is_writable = is_code && (sys(SYS_fcntl, descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
    if (is_writable && region->changes_unseen)
        arena_header->images.times_mislead = true;
    region->changes_unseen = region->changes_unseen || !is_code || is_writable;
}

static bool is_jitdump(const char *path)
{
    const char *name = text_basename(path);
    size_t length = strlen(name);
    return length > 9 && memcmp(name, "jit-", 4) == 0 && strcmp(name + length - 5, ".dump") == 0;
}

void mappings_outside_path(int descriptor, char path[PATH_MAX])
{
    struct thread *thread = current_thread();
    struct text text = text_start(path, PATH_MAX);
    text_add(&text, thread_record(thread)->root);
    size_t room = (size_t)(text.last - text.at);
    char link[DESCRIPTOR_PATH_SIZE];
    descriptor_proc_path(descriptor, link);
    long length = sys(SYS_readlink, link, text.at, room);
    if (length >= 0)
        text.at[length] = '\0';
    else if (!guest_read_string(text.at, thread->opened_path, room) || *text.at != '/')
        *path = '\0'; /* a wrong guess does no harm either, since the file's identity is checked */
}

/* File times are coarse, so only after a while is a further change sure to show in them. */
static bool has_settled(const struct stat *file)
{
    uint64_t now = clock_now(CLOCK_REALTIME);
    return now > nanoseconds(file->st_ctim) + (file->st_ctim.tv_nsec ? 20000000 : 2000000000);
}

void mappings_describe_file(struct region *region, int descriptor, uint64_t offset)
{
    struct stat file = {0};
    if (sys(SYS_fstat, descriptor, &file) || !S_ISREG(file.st_mode))
        return;
    region->device = file.st_dev;
    region->inode = file.st_ino;
    judge_changes(region, descriptor);
    if (!(region->protection & PROT_EXEC))
        return;

    char path[PATH_MAX];
    mappings_outside_path(descriptor, path);
    struct journal_mapping mapping = {
        .kind = is_jitdump(path) ? MAPPING_JITDUMP : MAPPING_FILE,
        .bias = region->start - offset,
        .device = file.st_dev,
        .inode = file.st_ino,
        .size = (uint64_t)file.st_size,
        .modified_ns = nanoseconds(file.st_mtim),
    };
    if (mapping.kind == MAPPING_JITDUMP)
        add(&mapping, path, strlen(path) + 1);
    else if (!region->changes_unseen)
        region->mapping = add(&mapping, path, strlen(path) + 1);
    if (region->mapping && !(region->protection & PROT_WRITE) && has_settled(&file) &&
        !arena_header->images.times_mislead)
        region->changed_ns = nanoseconds(file.st_ctim);
}

uint32_t mappings_add_vdso(uint64_t start, uint64_t size)
{
    return add(&(struct journal_mapping){.kind = MAPPING_VDSO, .bias = start, .size = size},
               (const char *)start, size);
}

uint32_t mappings_move(uint32_t mapping, uint64_t distance)
{
    if (!mapping)
        return 0;
    const struct journal_mapping *old = mappings[mapping];
    struct journal_mapping moved = *old;
    moved.bias += distance;
    return add(&moved, old->data, old->record.size - sizeof *old);
}
