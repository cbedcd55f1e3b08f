/* An INI file as people save it: CRLF, indentation, any letter case, comments and quotes. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct ini_entry {
    char *key; /* "section.name" in lower case */
    char *value;
    int line;
};

struct ini_file {
    const char *path;
    GStrv lines;
    ARRAY(struct ini_entry) entries;
    int first_bad_line; /* or zero */
};

/* A file that does not exist is an empty one. */
bool ini_file_read(struct ini_file *file, const char *path, GError **error);

/* Saves the file with one value changed or added. Its other lines stay as they are. */
bool ini_file_save_with(struct ini_file *file, const char *key, const char *value, GError **error);

void ini_file_clear(struct ini_file *file);
typedef struct ini_file IniFile; /* for g_auto */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IniFile, ini_file_clear)
