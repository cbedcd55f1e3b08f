#include "object/dwarf_names.h"

#include "object/demangle.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

struct dwarf_names {
    GStringChunk *strings;
    GHashTable *by_pointer; /* from libdw's string to ours */
    GHashTable *tidy_paths; /* units repeat the same paths, and tidying one takes system calls */
};

struct dwarf_names *dwarf_names_new(void)
{
    struct dwarf_names *names = g_new(struct dwarf_names, 1);
    *names = (struct dwarf_names){g_string_chunk_new(1 << 14), g_hash_table_new(NULL, NULL),
                                  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return names;
}

void dwarf_names_free(struct dwarf_names *names)
{
    g_string_chunk_free(names->strings);
    g_hash_table_unref(names->by_pointer);
    g_hash_table_unref(names->tidy_paths);
    g_free(names);
}

static char *tidy_path(const char *path)
{
    if (g_path_is_absolute(path)) {
        /* Only the file system knows where ".." leads from a symbolic link. */
        char *real = strstr(path, "/../") ? realpath(path, NULL) : NULL;
        return real ? real : g_canonicalize_filename(path, NULL);
    }
    /* A relative path stays relative, and is left alone if it climbs out of its root. */
    g_autofree char *rooted = g_canonicalize_filename(path, "/:");
    return g_strdup(g_str_has_prefix(rooted, "/:/") ? rooted + strlen("/:/") : path);
}

/* libdw has joined the name to its directory, which may itself be relative to the first. */
static char *full_path(Dwarf_Files *files, const char *name)
{
    const char *const *directories = NULL;
    size_t count = 0;
    if (g_path_is_absolute(name) || dwarf_getsrcdirs(files, &directories, &count) != 0 || !count ||
        !directories[0] || (g_str_has_prefix(name, directories[0]) && name[strlen(directories[0])] == '/'))
        return g_strdup(name);
    return g_build_filename(directories[0], name, NULL);
}

const char *dwarf_names_file(struct dwarf_names *names, Dwarf_Files *files, size_t index)
{
    const char *name = dwarf_filesrc(files, index, NULL, NULL);
    char *path = g_hash_table_lookup(names->by_pointer, name);
    if (path || !name || strcmp(name, "???") == 0)
        return path;
    g_autofree char *full = full_path(files, name);
    path = g_hash_table_lookup(names->tidy_paths, full);
    if (!path) {
        g_autofree char *tidy = tidy_path(full);
        path = g_string_chunk_insert_const(names->strings, tidy);
        g_hash_table_insert(names->tidy_paths, g_steal_pointer(&full), path);
    }
    g_hash_table_insert(names->by_pointer, (char *)name, path);
    return path;
}

struct source_position dwarf_names_position(struct dwarf_names *names, Dwarf_Die *die, unsigned file,
                                            unsigned line)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    Dwarf_Word index = 0;
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    dwarf_formudata(dwarf_attr_integrate(die, line, &attribute), &number);
    /* The attribute may come from another unit, and then so does the table that it indexes. */
    if (dwarf_formudata(dwarf_attr_integrate(die, file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return (struct source_position){0};
    return (struct source_position){dwarf_names_file(names, files, index), (uint32_t)number};
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

const char *dwarf_names_function(struct dwarf_names *names, Dwarf_Die *die)
{
    const char *linkage_name = string_attribute(die, DW_AT_linkage_name);
    char *name = g_hash_table_lookup(names->by_pointer, linkage_name);
    if (name)
        return name;
    g_autofree char *demangled = linkage_name ? demangle(linkage_name) : NULL;
    if (!demangled) {
        const char *plain = string_attribute(die, DW_AT_name);
        return plain ? plain : "[unknown]";
    }
    name = g_string_chunk_insert(names->strings, demangled);
    g_hash_table_insert(names->by_pointer, (char *)linkage_name, name);
    return name;
}
