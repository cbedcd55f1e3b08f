// Preloaded into reckon, answers perf_event_open for hardware events with the readings in a file.
// build: gcc -O2 -shared -fPIC
//
// Each line of "readings" is TYPE CONFIG VALUE ENABLED RUNNING; any other hardware event is absent.
// While a file "forbidden" exists, permission is refused for all of them.
// Each opened one adds DESCRIPTOR TYPE CONFIG PID CPU GROUP to "opened".
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_READS = 16
};

__attribute__((constructor)) static void stay_out_of_children(void)
{
    unsetenv("LD_PRELOAD");
}

static bool find_reading(const struct perf_event_attr *attr, uint64_t fields[5])
{
    FILE *file = fopen("readings", "re");
    bool found = false;
    char line[128];
    while (!found && fgets(line, sizeof line, file)) {
        char *at = line;
        for (int i = 0; i < 5; i++)
            fields[i] = strtoull(at, &at, 0);
        found = fields[0] == attr->type && fields[1] == attr->config;
    }
    fclose(file);
    return found;
}

static long open_recorded(const struct perf_event_attr *attr, int pid, int cpu, int group)
{
    uint64_t fields[5];
    bool forbidden = access("forbidden", F_OK) == 0;
    if (forbidden || !find_reading(attr, fields)) {
        errno = forbidden ? EACCES : ENOENT;
        return -1;
    }
    int descriptor = memfd_create("counter", MFD_CLOEXEC);
    size_t size = 3 * sizeof *fields;
    for (int i = 0; i < MOST_READS; i++)
        if (pwrite(descriptor, fields + 2, size, (off_t)(i * size)) < 0)
            abort();
    FILE *log = fopen("opened", "ae");
    if (attr->disabled || group >= 0) /* a probe starts at once */
        fprintf(log, "%d %u %llu %d %d %d\n", descriptor, attr->type, attr->config, pid, cpu, group);
    fclose(log);
    return descriptor;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's is reserved
long syscall(long number, ...)
{
    long arguments[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    const struct perf_event_attr *attr = (const void *)arguments[0];
    if (number == SYS_perf_event_open && attr->type != PERF_TYPE_SOFTWARE)
        return open_recorded(attr, (int)arguments[1], (int)arguments[2], (int)arguments[3]);
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return real(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}
