#include "profile/file_identity.h"

#include <sys/stat.h>

bool file_has_identity(int descriptor, struct file_identity identity)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    uint64_t modified = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
    /* Not the device: overlay file systems report different ones for a mapping and for its file. */
    return (!identity.inode || identity.inode == status.st_ino) &&
           (!identity.size || identity.size == (uint64_t)status.st_size) &&
           (!identity.modified_ns || identity.modified_ns == modified);
}
