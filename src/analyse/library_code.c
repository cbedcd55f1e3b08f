#include "analyse/library_code.h"

#include <string.h>

static bool is_library_location(const struct profile *profile, uint32_t location)
{
    const char *path = profile->files.items[profile->locations.items[location].file].path;
    return g_str_has_prefix(path, "/usr/include/") || g_str_has_prefix(path, "/usr/lib/") ||
           g_str_has_prefix(path, "/rustc/") || g_str_has_prefix(path, "/rust/deps/") ||
           strstr(path, "/include/c++/");
}

bool is_library_function(const struct profile *profile, uint32_t function)
{
    static const char *const namespaces[] = {"_ZNSt", "_ZNKSt",        "_ZNSs",
                                             "_ZSt",  "_ZN9__gnu_cxx", "_ZN5alloc"};
    const struct profile_function *own = &profile->functions.items[function];
    for (size_t i = 0; own->linkage_name && i < G_N_ELEMENTS(namespaces); i++)
        if (g_str_has_prefix(own->linkage_name, namespaces[i]))
            return true;
    return own->location != PROFILE_NONE && is_library_location(profile, own->location);
}

uint32_t own_location(const struct profile *profile, uint32_t location)
{
    for (uint32_t at = location; at != PROFILE_NONE; at = profile->locations.items[at].inlined_at)
        if (!is_library_location(profile, at))
            return at;
    return location;
}
