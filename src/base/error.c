#include "base/error.h"

GQuark reckon_error_quark(void)
{
    return g_quark_from_static_string("reckon");
}

bool fail(GError **error, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(RECKON_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}
