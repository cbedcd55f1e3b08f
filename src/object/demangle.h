/* C++ and Rust names as people write them. */
#pragma once

/* Returns a string to g_free, or NULL when `name` is not mangled. */
char *demangle(const char *name);
