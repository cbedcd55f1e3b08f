#include "resolve/shelf.h"

#include "base/error.h"
#include "base/regular_file.h"
#include "base/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* Each takes two descriptors of the usual 1024. Further files are opened when they are needed. */
enum {
    MAX_HELD_FILES = 256
};

struct held_file {
    char *path;
    int descriptor;
    GMutex lock; /* over the fields below */
    bool attempted;
    struct binary *binary;
};

struct shelf {
    GHashTable *files; /* by key_of */
    GAsyncQueue *queue;
    GThread *loader;
};

static char *key_of(const char *path, struct file_identity identity)
{
    return g_strdup_printf("%" PRIx64 " %" PRIx64 " %s", identity.inode, identity.modified_ns, path);
}

static void free_held_file(void *data)
{
    struct held_file *file = data;
    binary_free(file->binary);
    g_mutex_clear(&file->lock);
    close(file->descriptor);
    g_free(file->path);
    g_free(file);
}

struct shelf *shelf_new(void)
{
    struct shelf *shelf = g_new0(struct shelf, 1);
    shelf->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_held_file);
    shelf->queue = g_async_queue_new();
    return shelf;
}

void shelf_free(struct shelf *shelf)
{
    if (shelf->loader) {
        g_async_queue_push_front(shelf->queue, shelf);
        g_thread_join(shelf->loader);
    }
    g_async_queue_unref(shelf->queue);
    g_hash_table_unref(shelf->files);
    g_free(shelf);
}

/* The shelf itself in the queue means stop. */
static void *load_in_background(void *data)
{
    struct shelf *shelf = data;
    for (void *item = NULL; (item = g_async_queue_pop(shelf->queue)) != shelf;) {
        struct held_file *file = item;
        g_mutex_lock(&file->lock);
        if (!file->attempted)
            file->binary = binary_load(elf_file_from_descriptor(file->descriptor, file->path));
        file->attempted = true;
        g_mutex_unlock(&file->lock);
    }
    return NULL;
}

void shelf_prefetch(struct shelf *shelf, const char *path, struct file_identity identity)
{
    g_autofree char *key = key_of(path, identity);
    if (g_hash_table_size(shelf->files) >= MAX_HELD_FILES || g_hash_table_contains(shelf->files, key))
        return;
    struct stat status;
    int descriptor = regular_file_open(path, &status);
    if (descriptor < 0)
        return;
    struct held_file *file = g_new(struct held_file, 1);
    *file = (struct held_file){.path = g_strdup(path), .descriptor = descriptor};
    g_mutex_init(&file->lock);
    g_hash_table_insert(shelf->files, g_steal_pointer(&key), file);
    g_async_queue_push(shelf->queue, file);
    if (!shelf->loader)
        shelf->loader = thread_try_start("reckon-symbols", load_in_background, shelf);
}

static struct binary *take_held(struct held_file *file)
{
    g_mutex_lock(&file->lock);
    file->attempted = true;
    struct binary *binary = g_steal_pointer(&file->binary);
    g_mutex_unlock(&file->lock);
    return binary;
}

struct binary *shelf_take(struct shelf *shelf, const struct profile_object *object, GError **error)
{
    g_autofree char *key = key_of(object->path, object->identity);
    struct held_file *held = g_hash_table_lookup(shelf->files, key);
    struct stat status;
    int descriptor = held ? held->descriptor : regular_file_open(object->path, &status);
    if (descriptor < 0) {
        fail(error, ERROR_SYSTEM, "could not be read after the run (%s)", g_strerror(errno));
        return NULL;
    }
    g_autoptr(Binary) binary = held ? take_held(held) : NULL;
    if (!binary)
        binary = binary_load(elf_file_from_descriptor(descriptor, object->path));
    bool unchanged =
        file_has_identity(descriptor, object->identity) &&
        (!binary || !object->build_id || g_strcmp0(object->build_id, binary->file->build_id) == 0);
    if (!held)
        close(descriptor);
    if (unchanged)
        return g_steal_pointer(&binary);
    fail(error, ERROR_DAMAGED, "is no longer the file that the program loaded");
    return NULL;
}
