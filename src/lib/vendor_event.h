/* Vendors' event names. The catalogue stays outside the library, which asks the reckon command on PATH. */
#pragma once

#include <stdint.h>

int vendor_event_encode(const char *name, uint32_t *type, uint64_t *config, uint64_t *config1);
