/* Building strings without a C library. memcpy, memmove, memset, memcmp, strlen and strcmp exist too. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Always terminated; what does not fit is dropped. */
struct text {
    char *at, *last;
};

struct text text_start(char *buffer, size_t size);
void text_add(struct text *text, const char *string);
void text_add_number(struct text *text, uint64_t value, unsigned base, unsigned minimum_digits);

/* Reads at most `limit` decimal digits and returns the first character after them. */
const char *text_parse_number(const char *string, unsigned limit, uint64_t *value);
const char *text_basename(const char *path);
