#include "sample/running.h"

#include "native/processes.h"

#include <stdlib.h>

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static void describe_mapping(struct builder *builder, pid_t process, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 6);
    if (g_strv_length(words) < 5 || !strchr(words[1], 'x'))
        return;
    char *end = NULL;
    struct mapped_code code = {.start = strtoull(words[0], &end, 16),
                               .offset = strtoull(words[2], NULL, 16),
                               .inode = strtoull(words[4], NULL, 10),
                               .path = words[5] ? g_strchug(words[5]) : ""};
    code.size = strtoull(end + 1, NULL, 16) - code.start;
    builder_add_code(builder, (uint32_t)process, &code);
}

static char *read_task_file(pid_t process, pid_t thread, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", process, thread, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : g_strdup("");
}

void running_describe(struct builder *builder, pid_t process)
{
    g_auto(NumberList) threads = process_threads(process);
    bool mapped = false; /* a main thread that has exited shows no mappings */
    for (size_t i = 0; i < threads.count; i++) {
        pid_t thread = threads.items[i];
        g_autofree char *name = read_task_file(process, thread, "comm");
        builder_add_thread(builder, (uint32_t)process, (uint32_t)thread, name);
        if (mapped)
            continue;
        g_autofree char *maps = read_task_file(process, thread, "maps");
        mapped = *maps != '\0';
        for (char *rest = maps, *line = NULL; (line = strsep(&rest, "\n"));)
            describe_mapping(builder, process, line);
    }
}
