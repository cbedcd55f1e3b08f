/*
 * A profile is written to a file without a name and then renamed into place, so a reader sees the
 * old one or the new one and a killed writer leaves nothing. Devices and pipes are written directly.
 */
#include "profile/file.h"

#include "base/error.h"
#include "profile/encode.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    MAX_SYMBOLIC_LINKS = 40
};

struct profile_output {
    char *path;
    int file;        /* -1 until the commit where a file system has no unnamed files */
    int directory;   /* -1 when writing directly */
    char *name;      /* within the directory */
    char *temporary; /* the name before the rename */
    bool temporary_exists;
};

/* Where a file written to `path` belongs, or NULL when a link stands for a descriptor (/dev/stdout). */
static char *follow_links(const char *path)
{
    g_autofree char *current = g_strdup(path);
    for (int i = 0; i < MAX_SYMBOLIC_LINKS; i++) {
        g_autofree char *target = g_file_read_link(current, NULL);
        if (!target)
            break;
        g_autofree char *directory = g_path_get_dirname(current);
        struct statfs system;
        if (statfs(directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
            return NULL;
        g_free(current);
        current = g_path_is_absolute(target) ? g_strdup(target) : g_build_filename(directory, target, NULL);
    }
    return g_steal_pointer(&current);
}

static bool create_temporary(struct profile_output *output)
{
    output->file =
        openat(output->directory, output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    output->temporary_exists = output->file >= 0;
    return output->temporary_exists;
}

static void discard_file(struct profile_output *output)
{
    if (output->file >= 0)
        close(output->file);
    if (output->temporary_exists)
        unlinkat(output->directory, output->temporary, 0);
    output->file = -1;
    output->temporary_exists = false;
}

/* Respects a read-only file, and foresees that a sticky directory refuses the rename. */
static bool may_replace(const struct profile_output *output, const struct stat *existing)
{
    struct stat directory;
    if (faccessat(output->directory, output->name, W_OK, 0) != 0 || fstat(output->directory, &directory) != 0)
        return false;
    uid_t user = geteuid();
    errno = EPERM;
    return !(directory.st_mode & S_ISVTX) || user == 0 || user == existing->st_uid ||
           user == directory.st_uid;
}

static bool open_beside(struct profile_output *output, const char *target, const struct stat *existing)
{
    g_autofree char *directory = g_path_get_dirname(target);
    output->name = g_path_get_basename(target);
    output->temporary = g_strdup_printf(".reckon-%d-%08x", getpid(), g_random_int());
    output->directory = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (output->directory < 0 || (existing && !may_replace(output, existing)))
        return false;
    output->file = openat(output->directory, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, 0600);
    if (output->file >= 0)
        return true;
    if (!create_temporary(output))
        return false;
    discard_file(output);
    return true;
}

/* Leaves the cause of a failure in errno. */
static bool open_destination(struct profile_output *output)
{
    struct stat status;
    bool exists = stat(output->path, &status) == 0;
    if (!exists && (errno != ENOENT || !*output->path || g_str_has_suffix(output->path, "/")))
        return false;
    g_autofree char *target = exists && !S_ISREG(status.st_mode) ? NULL : follow_links(output->path);
    if (target)
        return open_beside(output, target, exists ? &status : NULL);
    output->file = open(output->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    return output->file >= 0;
}

static bool fail_to_write(const struct profile_output *output, GError **error)
{
    int cause = errno;
    return fail(error, ERROR_SYSTEM, "cannot write the profile %s: %s; %s another place with -o",
                output->path, g_strerror(cause),
                cause == ENOSPC || cause == EDQUOT ? "free some space or choose" : "choose");
}

struct profile_output *profile_output_open(const char *path, GError **error)
{
    g_autoptr(ProfileOutput) output = g_new(struct profile_output, 1);
    *output = (struct profile_output){.path = g_strdup(path), .file = -1, .directory = -1};
    if (open_destination(output))
        return g_steal_pointer(&output);
    fail_to_write(output, error);
    return NULL;
}

static bool write_piece(int file, GBytes *piece)
{
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(piece, &size);
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(file, bytes + done, size - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

/* A closed pipe or a file size limit becomes an error instead of a fatal signal. */
static bool write_pieces(int file, const GPtrArray *pieces)
{
    sigset_t fatal;
    sigset_t before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    size_t done = 0;
    while (done < pieces->len && write_piece(file, pieces->pdata[done]))
        done++;
    int cause = errno;
    if (done < pieces->len)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return done == pieces->len;
}

static bool move_into_place(struct profile_output *output)
{
    if (!output->temporary_exists) {
        g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", output->file);
        if (linkat(AT_FDCWD, handle, output->directory, output->temporary, AT_SYMLINK_FOLLOW) != 0)
            return false;
        output->temporary_exists = true;
    }
    /* A network file system may report a full disk only now. */
    int closed = close(output->file);
    output->file = -1;
    if (closed != 0 || renameat(output->directory, output->temporary, output->directory, output->name) != 0)
        return false;
    output->temporary_exists = false;
    return true;
}

bool profile_output_commit(struct profile_output *output, const struct profile *profile, GError **error)
{
    g_autoptr(GPtrArray) pieces = profile_encode(profile, error);
    if (!pieces)
        return false;
    bool written = (output->file >= 0 || create_temporary(output)) && write_pieces(output->file, pieces) &&
                   (output->directory < 0 || move_into_place(output));
    if (!written)
        fail_to_write(output, error);
    discard_file(output);
    return written;
}

void profile_output_free(struct profile_output *output)
{
    if (!output)
        return;
    discard_file(output);
    if (output->directory >= 0)
        close(output->directory);
    g_free(output->path);
    g_free(output->name);
    g_free(output->temporary);
    g_free(output);
}

bool profile_write(const struct profile *profile, const char *path, GError **error)
{
    g_autoptr(ProfileOutput) output = profile_output_open(path, error);
    return output && profile_output_commit(output, profile, error);
}
