#include "analyse/stable_name.h"

#include <string.h>

#define HEX_DIGITS G_CSET_DIGITS "abcdef"

enum {
    RUST_HASH_LENGTH = 16
};

/* `text` follows a dot. A marker must be a whole part, so that Go's "pkg.partition" is left alone. */
static bool is_clone_suffix(const char *text)
{
    static const char *const numbered[] = {"isra",   "constprop",   "part", "lto_priv",  "llvm",
                                           "__uniq", "specialized", "cold", "localalias"};
    for (size_t i = 0; i < G_N_ELEMENTS(numbered); i++) {
        if (!g_str_has_prefix(text, numbered[i]))
            continue;
        const char *rest = text + strlen(numbered[i]);
        if (*rest == '.' && g_ascii_isdigit(rest[1]))
            return true;
    }
    return g_str_equal(text, "cold") || g_str_equal(text, "localalias");
}

static void drop_hash(char *name, const char *introduction)
{
    size_t length = strlen(name);
    size_t tail = strlen(introduction) + RUST_HASH_LENGTH;
    if (length > tail && g_str_has_prefix(name + length - tail, introduction) &&
        strspn(name + length - RUST_HASH_LENGTH, HEX_DIGITS) == RUST_HASH_LENGTH)
        name[length - tail] = '\0';
}

char *stable_function_name(const char *name)
{
    const char *clone = strstr(name, " [clone ");
    char *stable = clone ? g_strndup(name, (size_t)(clone - name)) : g_strdup(name);
    for (char *dot = strchr(stable, '.'); dot; dot = strchr(dot + 1, '.'))
        if (dot > stable && is_clone_suffix(dot + 1)) {
            *dot = '\0';
            break;
        }
    drop_hash(stable, "::h");
    return stable;
}

char *stable_object_name(const char *name)
{
    char *stable = g_strdup(name);
    char *version = strstr(stable, ".so.");
    if (version)
        version[strlen(".so")] = '\0';
    drop_hash(stable, "-");
    return stable;
}

bool function_is_unnamed(const struct profile_function *function)
{
    const char *name = function->name;
    return !function->linkage_name && g_str_has_prefix(name, "sub_") &&
           !name[strlen("sub_") + strspn(name + strlen("sub_"), HEX_DIGITS)];
}
