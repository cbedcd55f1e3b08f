/* The parts of demangled names: return types, scopes, template arguments and parameters. */
#pragma once

/*
 * All that a user may call a function, beginning with `name`. "int ns::f<int>(int)" goes by "ns::f<int>",
 * "f<int>", "ns::f" and "f" too. Free the result with g_strfreev.
 */
char **function_name_forms(const char *name);

/* With an ellipsis for the arguments and parameters that lie over `depth` brackets deep. Free the result. */
char *function_name_fold(const char *name, unsigned depth);

/* Splits at the commas that are not inside a name's brackets. Free the result with g_strfreev. */
char **function_names_split(const char *list);
