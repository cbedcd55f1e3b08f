/* How calls fail, and the check that all option structures share. */
#pragma once

#include <errno.h>
#include <stddef.h>

void failure_describe(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sets the thread's message and gives -code. */
#define FAILURE(code, ...) (failure_describe(__VA_ARGS__), -(code))

/* The same for a call that has just set errno. */
int failure_of_system(const char *action, const char *subject);

/* Copies a caller's options, which may be NULL, or older or newer than the library's. */
int options_copy(void *to, size_t size, const void *given);
