// Generates two functions and names them in a perf map or a jitdump file, as its argument says. Prints its pid.
// build: gcc -O2
#include "generated_code.h"

#include <elf.h>
#include <time.h>

struct jitdump_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
};

struct jitdump_code_load {
    uint32_t kind, size;
    uint64_t time;
    uint32_t pid, tid;
    uint64_t virtual_address, code_address, code_size, index;
};

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ul + time.tv_nsec;
}

static int open_jitdump(void)
{
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    int file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    struct jitdump_header header = {0x4a695444, 1, sizeof header, EM_X86_64, 0, getpid(), now(), 0};
    CHECK(write(file, &header, sizeof header) == sizeof header);
    CHECK(mmap(NULL, PAGE, PROT_RX, MAP_PRIVATE, file, 0) != MAP_FAILED); /* how profilers find it */
    return file;
}

static void add_to_jitdump(int file, const char *name, char *code)
{
    static uint64_t index;
    size_t name_size = strlen(name) + 1;
    struct jitdump_code_load record = {
        0,
        sizeof record + name_size + STUB_SIZE,
        now(),
        getpid(),
        gettid(),
        (uintptr_t)code,
        (uintptr_t)code,
        STUB_SIZE,
        index++,
    };
    CHECK(write(file, &record, sizeof record) > 0 && write(file, name, name_size) > 0);
    CHECK(write(file, code, STUB_SIZE) == STUB_SIZE);
}

static int open_perf_map(void)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0600);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    bool jitdump = !strcmp(argv[1], "jitdump");
    int file = jitdump ? open_jitdump() : open_perf_map();
    char *page = map_pages(1, PROT_RWX);
    static const char *const names[] = {"first generated", "second generated"};
    for (int i = 0; i < 2; i++) {
        /* Only jitdump can say that an address was reused. */
        char *code = jitdump ? page : page + 64 * i;
        write_stub(code, i + 1);
        if (jitdump)
            add_to_jitdump(file, names[i], code);
        else
            CHECK(dprintf(file, "%lx %x %s\n", (uintptr_t)code, STUB_SIZE, names[i]) > 0);
        for (int round = 0; round <= i; round++)
            CHECK(returns(code, i + 1));
    }
    printf("%d\n", getpid());
}
