#include "cli/input.h"

#include "profile/file.h"

struct profile *input_read(const char *path, GError **error)
{
    return profile_read(path, error);
}
