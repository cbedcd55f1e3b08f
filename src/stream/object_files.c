#include "stream/object_files.h"

#include "base/regular_file.h"

#include <string.h>
#include <unistd.h>

enum {
    HELD_COUNT = 64
};

struct held_file {
    struct file_identity identity;
    int descriptor;
};

struct object_files {
    GMutex lock;
    struct held_file held[HELD_COUNT]; /* the newest replaces the oldest */
    size_t ever_held;
};

struct object_files *object_files_new(void)
{
    struct object_files *files = g_new0(struct object_files, 1);
    g_mutex_init(&files->lock);
    return files;
}

void object_files_free(struct object_files *files)
{
    for (size_t i = 0; i < MIN(files->ever_held, HELD_COUNT); i++)
        close(files->held[i].descriptor);
    g_mutex_clear(&files->lock);
    g_free(files);
}

static const struct held_file *find(const struct object_files *files, struct file_identity identity)
{
    for (size_t i = 0; i < MIN(files->ever_held, HELD_COUNT); i++)
        if (memcmp(&files->held[i].identity, &identity, sizeof identity) == 0)
            return &files->held[i];
    return NULL;
}

void object_files_hold(struct object_files *files, const char *path, struct file_identity identity)
{
    g_mutex_lock(&files->lock);
    struct stat status;
    int descriptor = find(files, identity) ? -1 : regular_file_open(path, &status);
    if (descriptor >= 0) {
        struct held_file *file = &files->held[files->ever_held % HELD_COUNT];
        if (files->ever_held++ >= HELD_COUNT)
            close(file->descriptor);
        *file = (struct held_file){identity, descriptor};
    }
    g_mutex_unlock(&files->lock);
}

static int duplicate_held(struct object_files *files, struct file_identity identity)
{
    g_mutex_lock(&files->lock);
    const struct held_file *file = find(files, identity);
    int descriptor = file ? regular_file_duplicate(file->descriptor) : -1;
    g_mutex_unlock(&files->lock);
    return descriptor;
}

int stream_object_open(struct stream_object *object)
{
    struct stat status;
    int descriptor = object->files ? duplicate_held(object->files, object->identity) : -1;
    if (descriptor < 0)
        descriptor = regular_file_open(object->path, &status);
    if (descriptor >= 0 && file_has_identity(descriptor, object->identity))
        return descriptor;
    if (descriptor >= 0)
        close(descriptor);
    object->is_lost = true;
    return -1;
}
