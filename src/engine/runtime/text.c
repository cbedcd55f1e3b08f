#include "engine/runtime/text.h"

struct text text_start(char *buffer, size_t size)
{
    *buffer = '\0';
    return (struct text){buffer, buffer + size - 1};
}

void text_add(struct text *text, const char *string)
{
    while (*string && text->at < text->last)
        *text->at++ = *string++;
    *text->at = '\0';
}

void text_add_number(struct text *text, uint64_t value, unsigned base, unsigned minimum_digits)
{
    char digits[24] = "";
    char *first = digits + sizeof digits - 1;
    for (unsigned count = 0; value || count < minimum_digits; count++, value /= base)
        *--first = "0123456789abcdef"[value % base];
    text_add(text, first);
}

const char *text_parse_number(const char *string, unsigned limit, uint64_t *value)
{
    for (*value = 0; limit && *string >= '0' && *string <= '9'; limit--)
        *value = *value * 10 + (uint64_t)(*string++ - '0');
    return string;
}

const char *text_basename(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}
